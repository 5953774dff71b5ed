package rig

import (
	"context"
	"time"

	"pipit/bench/faults/relay"
	"pipit/shared/localserver"
)

// Distance is what lies between the two regions: a round trip of 100 ms.
var Distance = relay.Trouble{Delay: 50 * time.Millisecond}

// Ocean returns the relays between the regions. The far one has edge1, control1, the standby and a Redis.
func (r *Rig) Ocean() []*relay.Relay {
	return append(r.Between("control1", "postgres"), r.Between("standby", "postgres")...)
}

func (r *Rig) startFarRedis(ctx context.Context) (err error) {
	if r.FarRedis, err = r.describeRedis("far-redis"); err == nil {
		_, err = r.run(ctx, r.FarRedis.Start)
	}
	return err
}

// redisOf returns the Redis of an edge or a control instance, by its number.
func (r *Rig) redisOf(i int) localserver.Redis {
	if r.Shape.Regions && i == 1 {
		return r.FarRedis
	}
	return r.redis
}

// replicaArgs returns the flag by which a control instance reads from the standby, if it does.
func (r *Rig) replicaArgs(i int) []string {
	if r.Shape.Replica || r.Shape.Regions && i == 1 {
		return []string{"--replica-url", r.standby.URL("postgres")}
	}
	return nil
}
