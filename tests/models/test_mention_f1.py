from allennlp.common.testing import run_distributed_test

from ner_plugins import Mention
from ner_plugins.models.mention_f1 import MentionF1


def count_on_one_worker(global_rank, world_size, gpu_id):
    metric = MentionF1(per_label=True)
    if global_rank == 0:
        metric([Mention("A", ((0, 1),))], [Mention("A", ((0, 1),))])
    else:
        metric([Mention("B", ((start, start + 1),)) for start in range(3)], [])
    metrics = metric.get_metric(reset=True)
    assert (metrics["f1"], metrics["f1-A"], metrics["f1-B"]) == (0.4, 1, 0)


def test_workers_sum_their_counts():
    run_distributed_test([-1, -1], count_on_one_worker, start_method="fork")
