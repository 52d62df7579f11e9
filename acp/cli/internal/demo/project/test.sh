#!/bin/sh
check() {
	got=$(sh price.sh "$1" "$2")
	if [ "$got" = "$3" ]; then echo "ok    $2% off $1 is $3"; else echo "FAIL  $2% off $1 is $got, want $3"; failed=1; fi
}
check 2000 0 2000
check 2000 25 1500
check 2000 100 0
exit ${failed:-0}
