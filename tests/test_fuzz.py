import fuzz


def test_damaged_input_is_read_or_refused(tmp_path):
    for seeds, parse in fuzz.targets(tmp_path).values():
        assert fuzz.fuzz(seeds, parse, 0, lambda count: count < 300) == 300
