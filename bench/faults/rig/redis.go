package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"pipit/bench/stack"
	"pipit/shared/localserver"
)

const sentinelConfig = `bind 127.0.0.1
port %s
sentinel monitor pipit 127.0.0.1 %s 2
sentinel auth-pass pipit %s
sentinel down-after-milliseconds pipit 1000
sentinel failover-timeout pipit 3000
`

func (r *Rig) describeRedis(name string, settings ...string) (localserver.Redis, error) {
	address, err := localserver.FreeAddress()
	settings = append(settings, "masterauth "+r.password, "repl-diskless-sync-delay 0")
	return localserver.Redis{Dir: r.path(name), Address: address, Password: r.password, Settings: settings}, err
}

func (r *Rig) startRedis(ctx context.Context) (err error) {
	if r.redis, err = r.describeRedis("redis"); err != nil {
		return err
	}
	if r.Shape.Cluster {
		if r.Cluster, err = localserver.StartCluster(ctx, r.redis); err == nil {
			r.Redis, r.RedisURL = stack.NewPart(nil), r.Cluster.URL()
		}
		return err
	}
	if r.Redis, err = r.run(ctx, r.redis.Start); err == nil && r.Shape.Regions {
		return r.startFarRedis(ctx)
	} else if err != nil || !r.Shape.Sentinel {
		return err
	}
	replica, err := r.describeRedis("replica", "replicaof 127.0.0.1 "+port(r.redis.Address))
	if err != nil {
		return err
	}
	if r.RedisReplica, err = r.run(ctx, replica.Start); err != nil {
		return err
	}
	// Sentinels that start later than this learn of the replica at once.
	if err := awaitInfo(ctx, replica.Address, r.password, "master_link_status:up"); err != nil {
		return err
	}
	return r.startSentinels(ctx)
}

func (r *Rig) startSentinels(ctx context.Context) error {
	var addresses []string
	for i := range 3 {
		address, err := localserver.FreeAddress()
		if err != nil {
			return err
		}
		name := fmt.Sprint("sentinel", i)
		if err := os.WriteFile(r.path(name+".conf"), fmt.Appendf(nil, sentinelConfig, port(address), port(r.redis.Address), r.password), 0o600); err != nil {
			return err
		}
		if _, err := r.serve(ctx, address, name+".log", func() *exec.Cmd { return exec.Command("redis-sentinel", r.path(name+".conf")) }); err != nil {
			return err
		}
		addresses = append(addresses, address)
	}
	for _, address := range addresses {
		if err := awaitInfo(ctx, address, "", "slaves=1,sentinels=3"); err != nil {
			return err
		}
	}
	r.RedisURL = fmt.Sprintf("redis://:%s@%s?master_set=pipit&addr=%s&addr=%s", r.password, addresses[0], addresses[1], addresses[2])
	return nil
}

func awaitInfo(ctx context.Context, address, password, wanted string) error {
	return Await(ctx, "Redis reports "+wanted, func() error {
		info, err := localserver.Redis{Address: address, Password: password}.Tell(ctx, "INFO")
		if err == nil && !strings.Contains(info, wanted) {
			err = fmt.Errorf("%s does not", address)
		}
		return err
	})
}

// TellRedis sends a command to Redis.
func (r *Rig) TellRedis(ctx context.Context, words ...string) error {
	_, err := r.redis.Tell(ctx, words...)
	return err
}
