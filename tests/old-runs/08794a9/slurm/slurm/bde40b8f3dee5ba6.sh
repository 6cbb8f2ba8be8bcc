#!/usr/bin/env bash
#SBATCH --nodes="1"
#SBATCH --ntasks-per-node="1"
#SBATCH --time="10"
readonly onward_worker=$1
shift
cd /srv/example/work || exit
exec /srv/example/work/slurm/slurm/onward-f8c6c10e3290efaf pilot /srv/example/work/slurm "$onward_worker" "$SECONDS" 600 60 0
