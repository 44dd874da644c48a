// How each game looks, by its name in the record.

const FACES = { reversi: REVERSI, tetris: TETRIS };
