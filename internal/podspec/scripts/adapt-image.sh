# Makes up for what GitHub's image has and a plain one lacks.
cd "${0%/*}" || exit 1
# With no work folder to write to, the runner would come online and fail every job.
for dir in "$PWD" "${ACTIONS_RUNNER_INPUT_WORK:-_work}"; do
  if [ -e "$dir" ] && [ ! -w "$dir" ]; then
    [[ $dir = /* ]] || dir=$PWD/$dir
    echo "The folder $dir is not writable for user $UID." >&2
    exit 1
  fi
done
# Without OpenSSL a JIT runner would retry for ever, so ask the loader for each version that .NET can use.
openssl=
for library in libssl.so.3 libssl.so.1.1 libssl.so.4 libssl.so.10 libssl.so.1.0.0; do
  complaint=$(LD_PRELOAD=$library "$BASH" -c : 2>&1)
  case $complaint in
  *'error while loading'*) echo "$complaint" >&2 ;;
  *'cannot be preloaded'*) ;;
  *) openssl=found; break ;;
  esac
done
if [ -z "$openssl" ]; then
  echo "No usable version of libssl was found" >&2
  exit 1
fi
# This is the home that a user gets who is not in /etc/passwd.
if [ "$HOME" = / ] || [ ! -d "$HOME" ]; then export HOME=$PWD; fi
# It comes last, so that the image's own Docker client wins.
export PATH=$PATH:$PWD/.tools/bin
# Without ICU, .NET starts only if it is told to know no languages.
icu=
for dir in /usr/lib /usr/lib/*-linux-* /usr/lib64 /usr/local/lib ${LD_LIBRARY_PATH//:/ }; do
  for library in "$dir"/libicuuc.so*; do [ ! -e "$library" ] || icu=found; done
done
[ -n "$icu" ] || export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=${DOTNET_SYSTEM_GLOBALIZATION_INVARIANT-1}
