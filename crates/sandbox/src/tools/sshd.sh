#!/bin/sh
# Runs the sshd in `prefix`, beside this script.
here=${0%/*}
if [ "$(id -u)" = 0 ]; then
    # As root it drops to the account `sshd` in an empty folder. The account exists for this process alone.
    mkdir -p /var/empty
    export LD_PRELOAD="$here/prefix/lib/libnss_wrapper.so"
    export NSS_WRAPPER_PASSWD="$here/passwd" NSS_WRAPPER_GROUP=/etc/group
fi
exec "$here/prefix/bin/sshd" "$@"
