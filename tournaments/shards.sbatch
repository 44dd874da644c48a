#!/bin/sh
# Plays one tournament as a Slurm array, with a shard for each task:
#
#   sbatch --array=1-16 tournaments/shards.sbatch tournaments/levels.toml runs/big
#   aireversi-tour report runs/big/*/
#
# A task that is requeued, or an array that is submitted again, goes on where it stopped.
# To submit only some tasks again, give the number of shards as a third argument.
#SBATCH --job-name=aireversi
#SBATCH --requeue
#SBATCH --open-mode=append

shard=$SLURM_ARRAY_TASK_ID
exec aireversi-tour run "$1" --shard "$shard/${3:-$SLURM_ARRAY_TASK_COUNT}" --out "$2/$shard" \
    --concurrency "${SLURM_CPUS_PER_TASK:-1}"
