def mean(numbers):
    return sum(numbers) / len(numbers)


def median(numbers):
    in_order = sorted(numbers)
    middle = len(in_order) // 2
    if len(in_order) % 2 == 1:
        return in_order[middle]
    return (in_order[middle - 1] + in_order[middle]) / 2


if __name__ == "__main__":
    numbers = [float(word) for word in input().split()]
    print("mean", mean(numbers))
    print("median", median(numbers))
