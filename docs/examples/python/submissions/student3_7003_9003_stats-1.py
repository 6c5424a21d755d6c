def mean(numbers):
    return sum(numbers) / len(numbers)


def median(numbers)
    ordered = sorted(numbers)
    middle = len(ordered) // 2
    if len(ordered) % 2 == 1:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2


if __name__ == "__main__":
    numbers = [float(word) for word in input().split()]
    print("mean", mean(numbers))
    print("median", median(numbers))
