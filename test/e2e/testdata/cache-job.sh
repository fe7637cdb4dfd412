# Says what the last job left, then leaves the same in each cached folder and in the folders above one.
set -e
cd /home/runner
for dir in .cache go/pkg/mod _work/_tool go/bin go/pkg/sumdb _work/web; do
	if [ -e "$dir/file" ]; then echo "$dir: kept with mode $(stat -c %a "$dir/file")"; else echo "$dir: empty"; fi
	mkdir -p "$dir"
	# Only a folder's owner may do this.
	chmod u+w "$dir"
	(umask 077 && echo data >"$dir/file")
done
echo "from the image: $(cat externals/marker)"
touch externals/new
