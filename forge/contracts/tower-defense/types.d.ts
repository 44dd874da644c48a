// The types of the value that `__gameDebug.snapshot()` returns, as the contract's brief requires.

interface Point {
  x: number;
  y: number;
}

interface TowerType {
  id: string;
  cost: number;
  damage: number;
  range: number;
  cooldown: number;
}

interface Enemy extends Point {
  id: string | number;
  type: string;
  health: number;
}

interface State {
  gold: number;
  lives: number;
  wave: number;
  score: number;
  kills: number;
  gameOver: boolean;
  selected: string | null;
  towers: (Point & { type: string })[];
  enemies: Enemy[];
}

interface Snapshot {
  path: Point[];
  towerTypes: TowerType[];
  enemyTypes: { id: string; health: number; speed: number; reward: number }[];
  lateWave: { health: number; speed: number };
  state: State;
}

declare const __gameDebug: { snapshot(): Snapshot };
