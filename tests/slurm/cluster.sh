#!/usr/bin/env bash
# Runs its arguments beside a one-node Slurm that listens on loopback, and then stops that Slurm.
set -euo pipefail
PATH="$PATH:/usr/sbin"
for program in slurmctld slurmd sbatch munged mungekey; do
    command -v "$program" >/dev/null ||
        { echo "error: no $program. Install slurmctld, slurmd, slurm-client and munge." >&2; exit 1; }
done

dir=$(mktemp -d)
host=$(hostname -s)
pids=()
stop() {
    timeout 5 scancel --user "$(id -un)" 2>/dev/null || true
    kill "${pids[@]}" 2>/dev/null || true
    sleep 2 # slurmd does not end while it waits for a job's report to its stopped controller
    kill -KILL "${pids[@]}" 2>/dev/null || true
    wait 2>/dev/null
    rm -rf "$dir"
}
export SLURM_CONF="$dir/slurm.conf"
trap stop EXIT
chmod 755 "$dir"
mkdir "$dir/state" "$dir/spool"
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$dir/munge.sock
ProctrackType=proctrack/linuxproc
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
KillWait=1
MaxArraySize=3
GresTypes=gpu
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=4096 Gres=gpu:1
PartitionName=cpu Nodes=ALL Default=YES
PartitionName=short Nodes=ALL MaxTime=4:00:00
PartitionName=closed Nodes=ALL State=DOWN
CONF
echo "Name=gpu File=/dev/null" >"$dir/gres.conf" # Slurm hands it out, and torch finds none

mungekey --create --keyfile "$dir/munge.key"
munged -F --key-file "$dir/munge.key" --socket "$dir/munge.sock" --pid-file "$dir/munge.pid" \
    --seed-file "$dir/munge.seed" 2>"$dir/munged.log" &
pids+=($!)
for _ in $(seq 50); do [ -S "$dir/munge.sock" ] && break; sleep 0.1; done
slurmctld -D >"$dir/slurmctld.log" 2>&1 &
pids+=($!)
slurmd -D >"$dir/slurmd.log" 2>&1 &
pids+=($!)

for _ in $(seq 60); do
    if [ "$(sinfo --noheader --partition cpu --format %t 2>/dev/null)" = idle ]; then
        CHAOSBENCH_TEST_SLURM=1 "$@"
        exit
    fi
    sleep 0.5
done
echo "error: Slurm did not start." >&2
tail "$dir"/*.log >&2
exit 1
