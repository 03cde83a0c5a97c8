"""A threshold that cannot be used is refused before a stress run asks anything."""


def test_an_impossible_threshold_costs_no_call(lab, in_process):
    lab.draw(2)
    lab.run(lab.model())
    calls = lab.calls
    result = lab.command("stress", "--factor", "blur", "--threshold", 300, "--models", lab.models)
    assert result.exit_code == 2 and "cannot be 300" in result.stderr and lab.calls == calls
