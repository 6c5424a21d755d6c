Lines come out in order:

  $ printf 'b\na\n' | sort
  a
  b

A missing file is an error:

  $ sort missing.txt
  sort: *missing.txt* (glob)
  [2]
