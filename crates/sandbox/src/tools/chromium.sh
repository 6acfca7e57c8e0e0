#!/bin/sh
# Starts a Chromium that was unpacked beside this script, with the libraries and fonts that the system lacks.
prefix=$(dirname "$0")/prefix
for folder in "$prefix"/usr/lib/*-linux-gnu* "$prefix"/usr/lib/*-linux-gnu*/pulseaudio "$prefix"/lib/*-linux-gnu*; do
    LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
done
export LD_LIBRARY_PATH FONTCONFIG_FILE="$prefix/fonts.conf"
exec "$prefix/usr/lib/chromium/chromium" "$@"
