"""The RNN-T loss by its definition. The exact loss's tests use it too, under their own Python."""

import torch


def tiny_batch(shapes, width, units):
    """A loss's inputs for utterances of (frames, labels). The padding holds random values."""
    torch.manual_seed(0)
    lengths, counts = torch.tensor(shapes).T.contiguous()
    most = max(1, counts.max())
    heard = torch.randn(len(shapes), lengths.max() + 2, width, requires_grad=True)
    predicted = torch.randn(len(shapes), most + 1, width, requires_grad=True)
    return heard, predicted, lengths, torch.randint(1, units, (len(shapes), most)), counts


def _paths(log_probs, labels, monotonic, frame=0, count=0):
    """The log-probability of each way from a node to the end."""
    if frame == len(log_probs):
        if count == len(labels):
            yield 0
        return
    for rest in _paths(log_probs, labels, monotonic, frame + 1, count):
        yield log_probs[frame, count, 0] + rest
    if count < len(labels):
        for rest in _paths(log_probs, labels, monotonic, frame + monotonic, count + 1):
            yield log_probs[frame, count, labels[count]] + rest


def brute_force_loss(joint, heard, predicted, lengths, labels, counts, monotonic):
    scores = joint(heard[:, :, None], predicted[:, None])
    log_probs = scores.log_softmax(dim=3)
    return -sum(
        torch.stack(list(_paths(lattice[:length], text[:count], monotonic))).logsumexp(dim=0)
        for lattice, length, text, count in zip(log_probs, lengths, labels, counts)
    )


def gradients(loss, inputs):
    return torch.autograd.grad(loss, inputs, retain_graph=True)
