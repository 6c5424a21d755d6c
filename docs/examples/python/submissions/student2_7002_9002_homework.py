def mean(numbers):
    return sum(numbers) / len(numbers)


def median(numbers):
    x = sorted(numbers)
    return x[len(x) // 2]


if __name__ == "__main__":
    numbers = [float(word) for word in input().split()]
    print("mean", mean(numbers))
    print("median", median(numbers))
