"""Builds rows of tokens for training the decoder, which is the model's language part.

Each row has a picture, a question and the right answer. The rows are built on the GPU, in tables
(2-D tensors) in which `GAP` fills the places that a row does not use. A *piece* is a string that is
one token, such as a square or a whole sentence. A *probe* is a fixed question with which the runner
checks that a model's server works.
"""

import random
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

import vocabulary as words
from network import IMAGE_TOKEN, PATCHES
from questions import BLACK_DISC, WHITE_DISC, HealthProbe, MoveQuestion, Questions
from vocabulary import END, REPLY_MARKER, Vocabulary

GAP = words.UNKNOWN

# Each kind of question is drawn from a pool of this many wordings, which is made once.
POOL_SIZE = 4000
# This share of the move questions are retries, which list the model's rejected earlier answers.
RETRY_SHARE = 0.15
# This share of the move questions has lost some sentences, as when a user shortens the prompt.
SHORTENED_SHARE = 0.1
# A shortened question loses each sentence with this probability.
DROP_PROBABILITY = 0.3
# This share of the questions starts with a newline, which some servers put after the picture.
NEWLINE_SHARE = 0.1

# The place of the square among the tokens of the answer to a move question.
SQUARE_INDEX = 1


@dataclass
class Dialogues:
    questions: Tensor
    answers: Tensor

    @classmethod
    def joined(cls, parts: list["Dialogues"]) -> "Dialogues":
        return cls(stacked([it.questions for it in parts]), stacked([it.answers for it in parts]))


def stacked(tables: list[Tensor]) -> Tensor:
    """Returns the rows of all tables. Shorter rows are filled up with gaps."""
    length = max(it.shape[1] for it in tables)
    return torch.cat([functional.pad(it, (0, length - it.shape[1]), value=GAP) for it in tables])


def packed(rows: Tensor) -> Tensor:
    """Moves the gaps of each row to its end."""
    return rows.gather(1, (rows == GAP).byte().argsort(dim=1, stable=True))


def side_by_side(*columns: Tensor) -> Tensor:
    """Joins tables side by side. A table with one row is repeated for every row."""
    count = max(len(it) for it in columns)
    return torch.cat([it.expand(count, -1) for it in columns], 1)


def draw(pool: Tensor, count: int) -> Tensor:
    return pool[torch.randint(len(pool), [count], device=pool.device)]


class DialogueBuilder:
    def __init__(self, questions: Questions, vocabulary: Vocabulary, device: torch.device) -> None:
        self.vocabulary = vocabulary
        self.device = device
        # This holds each piece as a table of one row and one column.
        self.piece = {it: self.ids([it])[None] for it in vocabulary.pieces}
        self.end = self.table([[END]])
        squares = questions["squares"]
        self.squares = self.ids(squares)
        self.first_items = self.ids([words.list_item(it, first=True) for it in squares])
        self.later_items = self.ids([words.list_item(it, first=False) for it in squares])
        self.marks = self.ids(list(words.GRID_MARKS))

        essential = {
            vocabulary.ids[it] for it in [*squares, *questions["side_words"], REPLY_MARKER]
        }
        by_side = [[it for it in questions["moves"] if it["side"] == side] for side in (0, 1)]
        rows = [row for moves in by_side for row in self.move_pool(moves, essential)]
        self.move_questions = self.table(rows).view(2, POOL_SIZE, -1)
        self.max_rejections = max(it["rejections"] for it in questions["moves"])
        self.list_questions = self.pool(questions["lists"])
        self.grid_questions = self.pool(questions["grids"])
        self.image_probe = self.probe_pool(questions["image_probe"])
        self.text_probe = self.probe_pool(questions["text_probe"])
        self.text_probe.questions = self.text_probe.questions[:, PATCHES:]

    def ids(self, pieces: list[str]) -> Tensor:
        return torch.tensor([self.vocabulary.ids[it] for it in pieces], device=self.device)

    def table(self, rows: list[list[int]]) -> Tensor:
        return stacked([torch.tensor([it]) for it in rows]).to(self.device)

    def encode(self, question: str) -> list[int]:
        """Returns the tokens that the chat template puts after the picture."""
        newline = "\n" if random.random() < NEWLINE_SHARE else ""
        return self.vocabulary.encode(newline + question + REPLY_MARKER)

    def pool(self, texts: list[str]) -> Tensor:
        rows = [self.encode(it) for it in random.choices(texts, k=POOL_SIZE)]
        return self.table([[IMAGE_TOKEN] * PATCHES + it for it in rows])

    def probe_pool(self, probe: HealthProbe) -> Dialogues:
        answer = side_by_side(self.piece[probe["answer"]], self.end)
        return Dialogues(self.pool([probe["question"]]), answer)

    def move_pool(self, moves: list[MoveQuestion], essential: set[int]) -> list[list[int]]:
        most = max(it["rejections"] for it in moves)
        by_count = [[it for it in moves if it["rejections"] == count] for count in range(most + 1)]
        rows = []
        for _ in range(POOL_SIZE):
            rejections = random.randint(1, most) if random.random() < RETRY_SHARE else 0
            row = self.encode(random.choice(by_count[rejections])["text"])
            if random.random() < SHORTENED_SHARE:
                row = [it for it in row if it in essential or random.random() > DROP_PROBABILITY]
            rows.append([IMAGE_TOKEN] * PATCHES + row)
        return rows

    def ask_for_moves(self, side: Tensor, rejectable: Tensor) -> tuple[Tensor, Tensor]:
        """Returns move questions, and for each one whether it lists each square as rejected.

        A question that lists rejected answers takes them from its row of `rejectable`.
        """
        chosen = torch.randint(POOL_SIZE, side.shape, device=self.device)
        questions = self.move_questions[side, chosen]
        # The questions in the pool have A1, the first square, in the place of each rejected answer.
        is_square = questions == self.squares[0]
        replacements = rejectable.gather(1, (is_square.cumsum(1) - 1).clamp(min=0))
        questions = torch.where(is_square, self.squares[replacements], questions)
        return questions, (questions[:, PATCHES:, None] == self.squares).any(1)

    def move_answers(self, squares: Tensor) -> Tensor:
        start = self.piece[words.MOVE_START]
        return side_by_side(
            start, self.squares[squares, None], self.piece[words.MOVE_END], self.end
        )

    def lists(self, cells: Tensor) -> Dialogues:
        def items(disc: int) -> Tensor:
            has_disc = cells & disc != 0
            is_first = has_disc.cumsum(1) == 1
            return torch.where(is_first, self.first_items, self.later_items).where(has_disc, GAP)

        discs = side_by_side(items(BLACK_DISC), self.piece[words.WHITE_START], items(WHITE_DISC))
        # A packed row has at most 64 discs and `WHITE_START`, and only gaps after them.
        discs = packed(discs)[:, : 64 + 1]
        start = self.piece[words.BLACK_START]
        answers = side_by_side(start, discs, self.piece[words.LISTS_END], self.end)
        return Dialogues(draw(self.list_questions, len(cells)), packed(answers))

    def grids(self, cells: Tensor) -> Dialogues:
        rows = self.marks[(cells & (BLACK_DISC | WHITE_DISC)).long()].chunk(8, dim=1)
        separated = [it for row in rows for it in (self.piece[words.ROW_SEPARATOR], row)][1:]
        start = self.piece[words.GRID_START]
        answers = side_by_side(start, *separated, self.piece[words.GRID_END], self.end)
        return Dialogues(draw(self.grid_questions, len(cells)), answers)

    def health_probes(self) -> Dialogues:
        """Returns one text probe, and then one image probe."""
        probes = [self.text_probe, self.image_probe]
        return Dialogues.joined([Dialogues(draw(it.questions, 1), it.answers) for it in probes])
