from golden.renew import TABLE, table


def test_no_result_has_moved_unnoticed():
    assert table().splitlines() == TABLE.read_text().splitlines(), "if it is meant, make golden"
