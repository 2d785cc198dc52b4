"""What each attack finds, on networks whose answer is known."""

import pytest
import torch
from scipy.stats import kstest
from torch import nn

from tests.torch_impl.attacks.support import attacked, labels, linear, random_network
from torch_impl import Masked, jacobian, pgd, run_attack, train_surrogate
from torch_impl.attacks import square
from torch_impl.runtime.seeds import torch_generator


@pytest.mark.parametrize("name", ["fgsm", "direct", "multistep", "pgd", "apgd", "apgd-targeted"])
def test_a_margin_that_underflows_cross_entropy_stops_no_attack(name):
    model = linear([[1000.0], [0.0]], [-300.0, 0.0])
    assert not attacked(name, "output", "linf", model, torch.tensor([[0.5]]), [0]).robust


@pytest.mark.parametrize(
    "name", ["fgsm", "direct", "multistep", "pgd", "apgd", "apgd-targeted", "steepest-rival"]
)
def test_on_a_linear_classifier_exactly_the_points_within_reach_fall(name):
    weight, x = torch.tensor([1.0, -2, 0.5, 3]), 0.2 + 0.6 * torch.rand(200, 4, generator=seeded())
    model = linear([weight.tolist(), [0.0] * 4], [-1.2, 0.0])
    margin = x @ weight - 1.2
    found = attacked(name, "output", "linf", model, x, (margin < 0).long(), eps=0.1)
    assert torch.equal(found.robust, margin.abs() > 0.1 * weight.abs().sum())


@pytest.mark.parametrize(
    "name", ["fgsm", "direct", "multistep", "pgd", "apgd", "apgd-targeted", "steepest-rival"]
)
def test_in_l2_exactly_the_points_within_eps_of_the_hyperplane_fall(name):
    weight, x = torch.tensor([1.0, -2, 0.5, 3]), 0.2 + 0.6 * torch.rand(200, 4, generator=seeded())
    model = linear([weight.tolist(), [0.0] * 4], [-1.2, 0.0])
    distance = (x @ weight - 1.2) / weight.norm()
    options = {"attack": name, "eps": 0.15, "norm": "l2", "head": "output"}
    found = run_attack(model, x, (distance < 0).long(), **options)
    assert torch.equal(found.robust, distance.abs() > 0.15)


def test_l2_pgd_that_never_succeeds_is_the_textbook_loop():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(6, 9), nn.GELU(), nn.Linear(9, 3)).double()
    model[2].bias.data[0] += 5
    x = point = 0.3 + 0.4 * torch.rand(8, 6).double()
    y = torch.zeros(8, dtype=torch.long)
    for _ in range(7):
        point = point.clone().requires_grad_()
        (gradient,) = torch.autograd.grad(nn.functional.cross_entropy(model(point), y), point)
        point = point.detach() + 0.05 * gradient / gradient.norm(dim=1, keepdim=True)
        point = x + (point - x).renorm(2, 0, 0.2)
    found = pgd(model, x, y, eps=0.2, step_size=0.05, steps=7, norm="l2")
    torch.testing.assert_close(found, point, rtol=0, atol=1e-6)  # renorm divides by 1e-7 too much


def test_in_l2_the_random_baselines_are_uniform_in_the_ball_and_on_the_sphere():
    model, x = linear([[0.0] * 3] * 2, [1.0, 0.0]), torch.full((2000, 3), 0.5)
    inside, on = (
        (run_attack(model, x, [0] * 2000, attack=name, eps=0.25, norm="l2").adversarial - x) * 4
        for name in ("noise", "corner")
    )
    torch.testing.assert_close(on.norm(dim=1), torch.ones(2000))
    # In three dimensions, one coordinate on the sphere is uniform, and so is the radius cubed.
    assert kstest(on[:, 0], "uniform", (-1, 2)).pvalue > 1e-6
    assert kstest(inside.norm(dim=1) ** 3, "uniform").pvalue > 1e-6


def test_two_queries_cancel_a_mask_on_images_in_batches_of_any_size(monkeypatch):
    model, x = random_network(12, 3), torch.rand(30, 3, 2, 2)
    y, mask = labels(model, x, "bias"), 1e6 * torch.randn(3, 12)
    bare = run_attack(model, x, y, attack="two-query", eps=0.1).adversarial
    monkeypatch.setattr("torch_impl.attacks.queries.JACOBIAN_ENTRIES", 7 * 3 * 12)
    masked = run_attack(model, x, y, attack="two-query", eps=0.1, mask=mask).adversarial
    assert (bare != x).any(1).all()
    assert torch.equal(masked, bare)


def seeded():
    return torch.Generator().manual_seed(0)


def test_square_reaches_the_best_corner_of_a_linear_classifier():
    weight = torch.randn(16, generator=seeded())
    reach = 0.2 * float(weight.abs().sum())
    x, y = torch.full((1, 1, 4, 4), 0.5), [0]
    for lead, stands in ((0.99 * reach, False), (1.01 * reach, True)):
        last = linear([weight.tolist(), [0.0] * 16], [lead - float(weight.sum()) / 2, 0.0])
        model = nn.Sequential(nn.Flatten(), last)
        found = run_attack(model, x, y, attack="square", eps=0.2, head="output", steps=1500)
        assert found.robust.tolist() == [stands]


def test_square_spends_its_queries_on_the_images_nearest_to_falling():
    # The best corner takes 3.2 from the lead, which is 3.19 at image 40 and 4.79 at the others.
    signs = torch.tensor([1.0, -1, 1, -1, -1, 1, -1, 1] * 2)
    model = nn.Sequential(nn.Flatten(), linear([signs.tolist(), [0.0] * 16], [3.19, 0.0]))
    x = (0.5 + 0.1 * signs).view(1, 1, 4, 4).repeat(64, 1, 1, 1)
    x[40] = 0.5
    found = run_attack(model, x, [0] * 64, attack="square", eps=0.2, head="output", steps=200)
    assert (~found.robust).nonzero().flatten().tolist() == [40]


@pytest.mark.parametrize(
    ("firm", "frail", "searched"),
    [(64, 0, [64, 32, 16, 8]), (16, 0, [16, 8, 8, 2]), (64, 5, [69, 48, 16, 8])],
)
def test_square_keeps_more_images_where_they_are_few_or_still_fall(
    firm, frail, searched, monkeypatch
):
    stages, search = [], square._search

    def recording(images, settings, first, last):
        stages.append((int(images.searched.sum()), last))
        return search(images, settings, first, last)

    monkeypatch.setattr(square, "_search", recording)
    # The label stands while the one pixel is above 1/2.
    model, x = linear([[1.0], [0.0]], [-0.5, 0.0]), torch.tensor([[0.9]] * firm + [[0.6]] * frail)
    run_attack(model, x, [0] * len(x), attack="square", eps=0.2, head="output", steps=200)
    assert stages == list(zip(searched, [40, 80, 200, 600], strict=True))


def test_jsma_takes_the_pixels_that_promise_most():
    model = linear([[5.0, -1, -3, 2], [0.0] * 4], [9.0, 0.0])
    x = torch.tensor([[0.1, 0.0, 0.5, 0.6]])  # the gains are 0.5, 1, 1.5 and 1.2
    found = run_attack(model, x, [0], attack="jsma", pixels=2, head="output")
    assert torch.equal(found.adversarial, torch.tensor([[0.1, 0, 1, 0]]))


def test_the_random_baselines_are_the_papers():
    model, x = linear([[0.0] * 100] * 2, [1.0, 0.0]), torch.full((50, 100), 0.25)

    def moves(attack, **budget):
        return run_attack(model, x, [0] * 50, attack=attack, **budget).adversarial - x

    flipped, uniform = moves("noise", pixels=60), moves("noise", eps=0.2)
    assert ((flipped == 0.5).sum(1) == 60).all()
    assert flipped.unique().tolist() == [0, 0.5]
    # 5,000 draws: each tolerance is over five standard errors.
    assert uniform.std().item() == pytest.approx(0.2 / 3**0.5, abs=0.005)
    assert moves("corner", eps=0.125).abs().unique().tolist() == [0.125]
    assert abs(moves("corner", eps=0.125).mean()) < 0.01


def test_the_correlation_attack_moves_against_the_original_model_attack():
    # B = (1/2 − 3/5 · [x > 3/5], 0), and the label's linear part grows with x.
    hidden = linear([[1.0], [1.0]], [-0.6, 0.0])
    model = nn.Sequential(hidden, nn.ReLU(), linear([[1.0, 1.0], [0.0, 0.0]], [0.5, 0.0]))
    for name, stands in (("correlation", False), ("original-model", True), ("smoothed", False)):
        found = run_attack(model, torch.tensor([[0.5]]), [0], attack=name, eps=0.2)
        assert found.robust.tolist() == [stands]


@pytest.mark.parametrize(
    "name",
    ["original-model", "transfer", "dimmed", "smoothed", "smoothed-dimmed", "smoothed-targeted"],
)
def test_an_attack_finds_the_one_corner_in_65536_at_which_the_bias_part_changes(name):
    # With s = v · x, the rival's logit is 3 relu(s + 9) − relu(s − 1.5) − 27, and rises with s. Its
    # bias goes from 0 to 1.5 once s > 1.5. The last pixel is only there to be the brightest.
    v = [1.0, -1.0] * 8 + [0.0]
    last = linear([[0.0, 0.0], [3.0, -1.0]], [0.5, -27.0])
    model = nn.Sequential(linear([v, v], [9.0, -1.5]), nn.ReLU(), last)
    x, surrogate = torch.tensor([[0.5] * 16 + [1.0]]), model if name == "transfer" else None
    assert not run_attack(model, x, [0], attack=name, eps=0.1, surrogate=surrogate).robust


def test_dimming_lowers_a_maximum_that_many_pixels_share_and_auto_pgd_does_not():
    model = nn.Sequential(nn.MaxPool2d(8), nn.Flatten(), linear([[1.0], [0.0]], [-0.75, 0.0]))
    x = torch.full((1, 1, 8, 8), 0.8)
    for name, stands in (("dimmed", False), ("apgd", True)):
        found = run_attack(model, x, [0], attack=name, eps=0.1, head="output", steps=5)
        assert found.robust.tolist() == [stands]


def test_pgd_that_never_succeeds_is_the_textbook_loop():
    torch.manual_seed(0)
    for activation in (nn.ReLU(), nn.GELU()):
        model = nn.Sequential(nn.Linear(6, 9), activation, nn.Linear(9, 3)).double()
        model[2].bias.data[0] += 5
        x = point = torch.rand(8, 6).double()
        y = torch.zeros(8, dtype=torch.long)
        for _ in range(7):
            loss = nn.functional.cross_entropy(model(point.requires_grad_()), y)
            point = point.detach() + 0.04 * torch.autograd.grad(loss, point)[0].sign()
            point = point.clamp(x - 0.1, x + 0.1).clamp(0, 1)
        torch.testing.assert_close(
            pgd(model, x.detach(), y, eps=0.1, step_size=0.04, steps=7), point
        )


def test_a_huge_mask_leaves_no_gradient_at_zero():
    model, x = random_network(784, 2), 0.25 + torch.rand(40, 784) / 2
    masked = Masked(model, 200 * torch.rand(2, 784) - 100)
    found = run_attack(masked, x, labels(model, x, "bias"), attack="fgsm", eps=0.125)
    torch.testing.assert_close((found.adversarial - x).abs(), torch.full_like(x, 0.125))


@pytest.mark.parametrize("name", ["unmasking", "unmasking-once"])
def test_unmasking_cancels_a_mask_of_any_size_and_pgd_does_not(name):
    model, x = random_network(12, 3), torch.rand(30, 12)
    y, mask = labels(model, x, "bias"), torch.rand(3, 12) - 0.5

    def images(attack, scale):
        return run_attack(model, x, y, attack=attack, eps=0.05, mask=scale * mask).adversarial

    assert (images(name, 1e6) == images(name, 0)).float().mean() > 0.99
    assert (images("pgd", 1e6) == images("pgd", 0)).float().mean() < 0.8


@pytest.mark.parametrize("norm", ["linf", "l2", "l0"])
def test_unmasking_once_attacks_f_less_its_jacobian_at_a_random_point(norm):
    model, x = random_network(12, 3), torch.rand(60, 12)
    y, reference = labels(model, x, "bias"), torch_generator(0, "unmasking-once")
    less = -jacobian(model, torch.rand(1, 12, generator=reference))[0]
    plain = attacked("jsma" if norm == "l0" else "pgd", "bias", norm, model, x, y, mask=less)
    found = attacked("unmasking-once", "bias", norm, model, x, y, mask=torch.randn(3, 12))
    assert not found.robust.all()
    torch.testing.assert_close(found.adversarial, plain.adversarial)


def test_a_surrogate_learns_the_classifiers_labels():
    model = linear([[4.0, -4, 0], [-4.0, 4, 0]], [0.0, 0.0])
    x = torch.rand(600, 3, generator=seeded())
    surrogate = train_surrogate(model, x[:400], head="output", steps=100)
    assert (surrogate(x[400:]).argmax(1) == (x[400:, 1] > x[400:, 0])).float().mean() > 0.95
