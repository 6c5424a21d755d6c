import stats


def test_mean():
    assert stats.mean([2, 4, 9]) == 5


def test_median_of_one():
    assert stats.median([7]) == 7


def test_median_of_an_even_number():
    assert stats.median([1, 2, 3, 10]) == 2.5


def test_median_leaves_its_list_alone():
    numbers = [3, 1, 2]
    stats.median(numbers)
    assert numbers == [3, 1, 2]
