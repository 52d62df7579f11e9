#!/bin/sh
# Prints a price in cents after a discount in percent: price.sh CENTS PERCENT
cents=$1
percent=$2
echo $((cents - percent / 100 * cents))
