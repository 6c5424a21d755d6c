#!/bin/sh
# It leaves division by zero to the shell, whose message names no error.
set -f
grep -v '^//' "$1" | while read -r line; do
  set --
  for word in $line; do
    case $word in
      *[0-9]) set -- "$word" "$@" ;;
      *) value=$(($2 $word $1)); shift 2; set -- "$value" "$@" ;;
    esac
  done
  [ $# = 0 ] || echo "$1"
done
