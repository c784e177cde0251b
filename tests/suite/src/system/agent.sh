# Runs inside the guest, and serves scripts over a serial port. Its arguments are their variables.
# A request is a line with a length, then a script of that length. A reply is a line with the exit
# status and two lengths, then what the script printed on stdout and on stderr.
port=/dev/virtio-ports/shell
until [ -e $port ]; do sleep 0.2; done
exec <>$port >&0
mkdir /run/agent
cd /run/agent || exit
# This line says that the port is open.
echo
while read -r length; do
    head -c "$length" >script
    # A scope takes the script out of this service, as a login's shell is outside every service.
    systemd-run --quiet --scope env -i -C /root "$@" sh -e "$PWD/script" </dev/null >out 2>err
    echo "$? $(stat -c %s out) $(stat -c %s err)"
    cat out err
done
