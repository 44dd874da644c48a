// A small tower defense game. Tests use it as a known good program, in place of one that a model
// wrote. They put bugs into it by replacing pieces of its text, so a change here can break them.
// Coordinates run from 0 to 1 across the canvas, and times are in seconds.

// The x and y of each corner of the route that the enemies follow.
const CORNERS = [
  0, 0.1, 0.85, 0.1, 0.85, 0.38, 0.15, 0.38, 0.15, 0.66, 0.6, 0.66, 0.6, 0.92, 1, 0.92,
];
const PATH = [];
for (let at = 0; at < CORNERS.length; at += 2) PATH.push({ x: CORNERS[at], y: CORNERS[at + 1] });
const TOWERS = [
  { id: "dart", cost: 40, damage: 6, range: 0.22, cooldown: 0.5, colour: "#7ee787" },
  { id: "spark", cost: 60, damage: 3, range: 0.2, cooldown: 0.15, colour: "#79c0ff" },
  { id: "mortar", cost: 90, damage: 30, range: 0.25, cooldown: 1.4, colour: "#ffa657" },
  { id: "lance", cost: 120, damage: 45, range: 0.4, cooldown: 1.6, colour: "#d2a8ff" },
];
const ENEMIES = [
  { id: "walker", health: 30, speed: 0.14, reward: 8 },
  { id: "runner", health: 18, speed: 0.26, reward: 6 },
  { id: "guard", health: 50, speed: 0.17, reward: 12 },
  { id: "tank", health: 120, speed: 0.1, reward: 25 },
];
const SIZE = 600;
const canvas = document.getElementById("game");
const pen = canvas.getContext("2d");
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const typeOf = (types, id) => types.find((type) => type.id === id);
const growth = (wave) => ({ health: 1 + 0.25 * (wave - 1), speed: 1 + 0.03 * (wave - 1) });
let state;
let queue;
let shots;
let spawned = 0;
let previous = 0;

function reset() {
  state = { gold: 160, lives: 20, wave: 0, score: 0, kills: 0, gameOver: false, selected: null };
  Object.assign(state, { towers: [], enemies: [] });
  [queue, shots] = [[], []];
}

function isOnPath(point) {
  const segments = PATH.slice(1).map((to, index) => [PATH[index], to]);
  return segments.some(([from, to]) => {
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    const along = ((point.x - from.x) * dx + (point.y - from.y) * dy) / (dx * dx + dy * dy);
    const share = Math.max(0, Math.min(1, along));
    return distance(point, { x: from.x + share * dx, y: from.y + share * dy }) < 0.06;
  });
}

function build(event) {
  const box = canvas.getBoundingClientRect();
  const x = (event.clientX - box.x) / box.width;
  const y = (event.clientY - box.y) / box.height;
  const type = typeOf(TOWERS, state.selected);
  if (!type || state.gameOver || isOnPath({ x, y })) return;
  if (state.gold < type.cost) return;
  if (state.towers.some((tower) => distance(tower, { x, y }) < 0.07)) return;
  state.gold -= type.cost;
  state.towers.push({ type: type.id, x, y, wait: 0 });
}

function startWave() {
  if (state.gameOver || queue.length > 0) return;
  state.wave += 1;
  const count = 3 + 2 * state.wave;
  queue = Array.from({ length: count }, (_, at) => ({ type: ENEMIES[at % 4], wait: at * 0.9 }));
}

function spawn(seconds) {
  for (const waiting of queue) waiting.wait -= seconds;
  while (queue[0]?.wait <= 0) {
    const { type } = queue.shift();
    const health = type.health * growth(state.wave).health;
    const speed = type.speed * growth(state.wave).speed;
    state.enemies.push({ id: ++spawned, type: type.id, ...PATH[0], health, speed, goal: 1 });
  }
}

function walk(enemy, seconds) {
  const goal = PATH[enemy.goal];
  const share = Math.min(1, (enemy.speed * seconds) / distance(enemy, goal));
  enemy.x += share * (goal.x - enemy.x);
  enemy.y += share * (goal.y - enemy.y);
  if (share === 1) enemy.goal += 1;
  if (enemy.goal === PATH.length) state.lives = Math.max(0, state.lives - 1);
}

function shoot(tower, seconds) {
  const type = typeOf(TOWERS, tower.type);
  const isTarget = (enemy) => enemy.health > 0 && distance(enemy, tower) <= type.range;
  const target = state.enemies.find(isTarget);
  tower.wait -= seconds;
  if (tower.wait > 0 || !target) return;
  tower.wait = type.cooldown;
  target.health -= type.damage;
  shots.push({ x: target.x, y: target.y, colour: type.colour, life: 0.2 });
  if (target.health > 0) return;
  state.kills += 1;
  state.gold += typeOf(ENEMIES, target.type).reward;
  state.score += 10;
}

function update(seconds) {
  spawn(seconds);
  for (const enemy of state.enemies) walk(enemy, seconds);
  for (const tower of state.towers) shoot(tower, seconds);
  state.enemies = state.enemies.filter((enemy) => enemy.health > 0 && enemy.goal < PATH.length);
  shots = shots.filter((shot) => (shot.life -= seconds) > 0);
  state.gameOver = state.lives === 0;
}

function disc({ x, y }, radius, fill) {
  pen.beginPath();
  pen.arc(x * SIZE, y * SIZE, radius, 0, 2 * Math.PI);
  pen.fillStyle = fill;
  pen.fill();
}

function draw() {
  pen.fillStyle = "#141c30";
  pen.fillRect(0, 0, SIZE, SIZE);
  pen.beginPath();
  for (const { x, y } of PATH) pen.lineTo(x * SIZE, y * SIZE);
  Object.assign(pen, { strokeStyle: "#39456e", lineWidth: 44, lineJoin: "round" });
  pen.stroke();
  for (const tower of state.towers) disc(tower, 18, typeOf(TOWERS, tower.type).colour);
  for (const enemy of state.enemies) disc(enemy, 7 + Math.sqrt(enemy.health), "#ff7b72");
  for (const shot of shots) {
    const [x, y] = [shot.x * SIZE, shot.y * SIZE];
    const glow = pen.createRadialGradient(x, y, 0, x, y, 150 * shot.life);
    glow.addColorStop(0, shot.colour);
    glow.addColorStop(1, "transparent");
    disc(shot, 30, glow);
  }
  for (const name of ["gold", "lives", "wave", "score"]) show(name, String(state[name]));
  document.getElementById("game-over").hidden = !state.gameOver;
}

function show(id, text) {
  const element = document.getElementById(id);
  if (element.textContent !== text) element.textContent = text;
}

function frame(now) {
  if (!state.gameOver) update(Math.min(0.05, (now - previous) / 1000));
  previous = now;
  draw();
  requestAnimationFrame(frame);
}

const buttons = document.querySelectorAll("[data-tower]");
for (const button of buttons) {
  button.addEventListener("click", () => {
    state.selected = button.dataset.tower;
    for (const other of buttons) other.ariaPressed = other === button;
  });
}
canvas.addEventListener("click", build);
document.getElementById("start-wave").addEventListener("click", startWave);
document.getElementById("restart").addEventListener("click", reset);

const describe = () => ({ path: PATH, towerTypes: TOWERS, enemyTypes: ENEMIES, state });
window.__gameDebug = { snapshot: () => structuredClone({ ...describe(), lateWave: growth(10) }) };
reset();
requestAnimationFrame(frame);
