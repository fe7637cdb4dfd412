# $PACKAGE and $CHANGE come from the test. It prints the milliseconds that the build took.
set -e
cp -R /mnt/source /home/runner/_work/source && cd /home/runner/_work/source
printf 'package main\n\nfunc init() { println("%s") }\n' "$CHANGE" >"$PACKAGE/change.go"
began=$(date +%s%N)
CGO_ENABLED=0 GOTOOLCHAIN=local /mnt/go/bin/go build -o /tmp/program "$PACKAGE"
echo "took $((($(date +%s%N) - began) / 1000000))"
