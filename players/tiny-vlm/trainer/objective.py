"""Computes the loss of one training step.

Extra output layers (heads) on the vision encoder (the tower) predict each square's disc, the legal
moves, their scores and the move to play. They speed up learning, and are not exported. For the last
positions of a batch, the whole model is also asked for a move, and to write down the board.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from dialogues import GAP, SQUARE_INDEX, DialogueBuilder, Dialogues, packed
from network import Model
from pictures import Pictures
from positions import Positions
from questions import BLACK_DISC, LEGAL_FOR_BLACK, LEGAL_FOR_WHITE, WHITE_DISC

# For one position in this many, the decoder is asked for a move. It only has to repeat the tower's
# choice, so it needs fewer examples than the tower.
MOVE_INTERVAL = 4
# For one position in this many, it is also asked to write down the board.
READING_INTERVAL = 16
# One position in this many is replaced by a blank picture, for which every square is equally good.
BLANK_INTERVAL = 256
# This share of the pictures is in the default style. The rest is spread evenly over all variants.
DEFAULT_STYLE_SHARE = 0.4
# This share of the pictures has rings that mark the legal moves.
RINGS_SHARE = 0.1

# A move's value is its score plus up to this many discs for a win, or minus as many for a loss.
# Mistakes therefore cost more in a close game than in a decided one.
WIN_BONUS = 3.0
# A score of this many discs gets three quarters of the bonus.
WIN_BONUS_SCALE = 4.0
# These stand in for the value of an illegal move, and for that of a rejected answer.
ILLEGAL_VALUE = -1e3
REJECTED_VALUE = -1e4

# Besides imitating the engine, the model minimises its regret, which is the value that it expects
# to lose. It then prefers a move that is surely good to one that is either the best or a blunder.
REGRET_WEIGHT = 0.15
MAX_REGRET = 16.0
# The tower's choice of move counts this many times as much as each of its other predictions.
CHOICE_WEIGHT = 2.0

# These are the numbers of outputs of the disc, legality, policy and score heads. The last three
# have one output per side, because a picture does not show who is to move.
HEAD_OUTPUTS = [3, 2, 2, 2]
# The score head predicts in units of this many discs.
SCORE_UNIT = 8.0


def of_mover(by_side: Tensor, side: Tensor) -> Tensor:
    """Selects the side to move from a tensor of shape [positions, squares, sides]."""
    return torch.where(side[:, None] == 0, by_side[..., 0], by_side[..., 1])


def mean_where(values: Tensor, mask: Tensor) -> Tensor:
    return values.where(mask, 0).sum() / mask.sum().clamp(min=1)


def choice_loss(log_chances: Tensor, values: Tensor) -> Tensor:
    """Compares the chance that the model gives each square with the square's value."""
    imitation = -(values.softmax(1) * log_chances).sum(1).mean()
    regrets = (values.amax(1, keepdim=True) - values).clamp(max=MAX_REGRET)
    # The rest of the probability is on tokens that are not squares, which count as the worst move.
    regret = MAX_REGRET + (log_chances.exp() * (regrets - MAX_REGRET)).sum(1).mean()
    return imitation + REGRET_WEIGHT * regret


def token_loss(logits: Tensor, answers: Tensor) -> Tensor:
    return functional.cross_entropy(logits.flatten(0, 1), answers.flatten(), ignore_index=GAP)


class Objective(nn.Module):
    def __init__(self, model: Model, pictures: Pictures, builder: DialogueBuilder) -> None:
        super().__init__()
        self.model = model
        self.pictures = pictures
        self.builder = builder
        self.heads = nn.Linear(model.v.patch_embd.out_features, sum(HEAD_OUTPUTS))
        # A checkpoint does not hold the heads. Random ones would disturb a tower that is already
        # trained, so they start at zero.
        nn.init.zeros_(self.heads.weight)
        # These show how well the model did in the last step.
        self.figures: dict[str, Tensor] = {}

    def forward(self, batch: Positions) -> Tensor:
        # The batch ends with blank pictures. Its last two rows are for the health probes, the fixed
        # questions with which the runner checks a model's server.
        plain_count = 2 + len(batch.side) // BLANK_INTERVAL
        batch.cells[-plain_count:] = 0
        flags = [LEGAL_FOR_BLACK, LEGAL_FOR_WHITE]
        legal_by_side = torch.stack([batch.cells & it != 0 for it in flags], -1)
        legal = of_mover(legal_by_side, batch.side)
        values = batch.scores + WIN_BONUS * (batch.scores / WIN_BONUS_SCALE).tanh()
        values = values.where(legal, ILLEGAL_VALUE)

        pictures = self.draw(batch.cells, legal)
        pictures[-plain_count:] = self.pictures.blank
        pictures[-1] = self.pictures.health_probe
        features = self.model.v(self.pictures.embed(pictures, self.model.v.patch_embd))
        asked = slice(-4 - len(features) // MOVE_INTERVAL, None)
        projected = self.model.project(features[asked])
        return (
            self.tower_loss(features, batch, legal_by_side, values)
            + self.move_loss(projected, batch[asked], values[asked]) / MOVE_INTERVAL
            + self.reading_loss(projected, batch.cells)
        )

    def draw(self, cells: Tensor, legal: Tensor) -> Tensor:
        """Returns the pictures of the boards, in random styles."""
        chances = torch.rand(2, len(cells), device=cells.device)
        variants = torch.randint(self.pictures.variants, [len(cells)], device=cells.device)
        rings = legal & (chances[0, :, None] < RINGS_SHARE)
        return self.pictures.of_boards(cells, rings, variants * (chances[1] > DEFAULT_STYLE_SHARE))

    def predict(self, projected: Tensor, dialogues: Dialogues) -> Tensor:
        """Returns the decoder's logits for each token of each answer."""
        states = self.model.decoder(
            packed(torch.cat([dialogues.questions, dialogues.answers[:, :-1]], 1)), projected
        )
        last_of_question = (dialogues.questions != GAP).sum(1, keepdim=True) - 1
        places = last_of_question + torch.arange(dialogues.answers.shape[1], device=states.device)
        logits: Tensor = self.model.decoder.output(states.take_along_dim(places[..., None], 1))
        return logits.float()

    def tower_loss(
        self, features: Tensor, batch: Positions, legal_by_side: Tensor, values: Tensor
    ) -> Tensor:
        discs, legal, policy, scores = self.heads(features).float().split(HEAD_OUTPUTS, 2)
        true_discs = (batch.cells & (BLACK_DISC | WHITE_DISC)).long()
        policy = of_mover(policy, batch.side)
        score_errors = functional.smooth_l1_loss(
            of_mover(scores, batch.side), batch.scores / SCORE_UNIT, reduction="none", beta=0.25
        )
        score_loss = mean_where(score_errors, values > ILLEGAL_VALUE)
        self.figures["score loss"] = score_loss.detach()
        return (
            functional.cross_entropy(discs.flatten(0, 1), true_discs.flatten())
            + functional.binary_cross_entropy_with_logits(legal, legal_by_side.float())
            + CHOICE_WEIGHT * choice_loss(policy.log_softmax(1), values)
            + score_loss
        )

    def move_loss(self, projected: Tensor, batch: Positions, values: Tensor) -> Tensor:
        # A question may list earlier answers that were rejected. In a real game those are illegal
        # moves, which the model avoids anyway. So good moves are listed here as well, or the model
        # would never learn to read the list.
        likelihoods = values.softmax(1) + 1 / 64
        noise = likelihoods.new_empty(len(values), self.builder.max_rejections, 64).exponential_()
        rejectable = (likelihoods[:, None] / noise).argmax(2)
        questions, is_rejected = self.builder.ask_for_moves(batch.side, rejectable)
        values = values.masked_fill(is_rejected, REJECTED_VALUE)

        answers = self.builder.move_answers(values.argmax(1))
        logits = self.predict(projected, Dialogues(questions, answers))
        log_chances = logits[:, SQUARE_INDEX].log_softmax(1)[:, self.builder.squares]
        answers[:, SQUARE_INDEX] = GAP

        choices = log_chances.argmax(1, keepdim=True)
        is_legal = values > ILLEGAL_VALUE
        chose_legal = is_legal.gather(1, choices)
        best = batch.scores.where(is_legal, ILLEGAL_VALUE).amax(1, keepdim=True)
        self.figures["legal"] = mean_where(chose_legal.float(), is_legal.any(1, keepdim=True))
        self.figures["discs lost"] = mean_where(best - batch.scores.gather(1, choices), chose_legal)
        return choice_loss(log_chances, values) + token_loss(logits, answers)

    def reading_loss(self, projected: Tensor, cells: Tensor) -> Tensor:
        count = 4 + len(cells) // READING_INTERVAL
        for_lists, for_grids = cells[-count:-2].chunk(2)
        parts = [self.builder.lists(for_lists), self.builder.grids(for_grids)]
        dialogues = Dialogues.joined([*parts, self.builder.health_probes()])
        logits = self.predict(projected[-count:], dialogues)
        is_right = (logits.argmax(2) == dialogues.answers) | (dialogues.answers == GAP)
        self.figures["boards read"] = is_right.all(1).float().mean()
        return token_loss(logits, dialogues.answers)
