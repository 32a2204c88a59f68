import re

from clarinet import utils


def test_it_ends_with_the_means(capsys):
    bar = utils.Progbar(4, stateful_metrics=["rate"], unit_name="row")
    bar.update(1, [("loss", 4.0), ("rate", 0.5)])
    assert not capsys.readouterr().out
    bar.add(3, [("loss", 0.0), ("rate", 0.25)])
    assert re.fullmatch(r"4 rows in .* - loss: 1\.0000 - rate: 0\.2500\n", capsys.readouterr().out)
