// The types of the value that `__gameDebug.snapshot()` returns. The tower-defence game that a model
// writes must provide that function, as `brief` in `contract.toml` tells the model.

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
  /** The id of the tower type that is selected for building. */
  selected: string | null;
  towers: (Point & { type: string })[];
  enemies: Enemy[];
}

interface Snapshot {
  path: Point[];
  towerTypes: TowerType[];
  enemyTypes: { id: string; health: number; speed: number; reward: number }[];
  /** The factors by which an enemy's health and speed are multiplied in wave 10. */
  lateWave: { health: number; speed: number };
  state: State;
}

declare const __gameDebug: { snapshot(): Snapshot };
