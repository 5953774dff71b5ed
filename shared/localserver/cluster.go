package localserver

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/rueidis"
)

// Slots is the number of a Redis Cluster's hash slots.
const Slots = 16384

const clusterPrimaries = 3

// Cluster is a private Redis Cluster. Its first three nodes start as primaries, and the others as their replicas.
type Cluster struct {
	Nodes     []Redis
	Processes []*Process
}

// StartCluster runs nodes that are like the given one, and returns when all agree. Call Stop even after an error.
func StartCluster(ctx context.Context, like Redis) (*Cluster, error) {
	c := &Cluster{}
	for i := range 2 * clusterPrimaries {
		if err := c.add(ctx, like, i); err != nil {
			return c, err
		}
	}
	if err := c.await(ctx, c.Nodes, "cluster_known_nodes:6", "CLUSTER", "INFO"); err != nil {
		return c, err
	}
	if err := c.await(ctx, c.Nodes, "cluster_state:ok", "CLUSTER", "INFO"); err != nil {
		return c, err
	}
	for i, replica := range c.Nodes[clusterPrimaries:] {
		primary, err := c.Nodes[i].Tell(ctx, "CLUSTER", "MYID")
		if err == nil {
			err = c.await(ctx, []Redis{replica}, "OK", "CLUSTER", "REPLICATE", primary)
		}
		if err == nil {
			err = c.await(ctx, c.Nodes, "slave "+primary, "CLUSTER", "NODES")
		}
		if err != nil {
			return c, err
		}
	}
	return c, c.await(ctx, c.Nodes[clusterPrimaries:], "master_link_status:up", "INFO", "replication")
}

func (c *Cluster) add(ctx context.Context, node Redis, i int) (err error) {
	bus, err := FreeAddress()
	if err != nil {
		return err
	}
	node.Address, err = FreeAddress()
	if err != nil {
		return err
	}
	_, busPort, _ := net.SplitHostPort(bus)
	node.Dir = filepath.Join(node.Dir, strconv.Itoa(i))
	node.Settings = append(slices.Clone(node.Settings), "cluster-enabled yes", "cluster-port "+busPort,
		"cluster-node-timeout 2000", "cluster-require-full-coverage no", "cluster-replica-validity-factor 0",
		"masterauth "+node.Password, "repl-diskless-sync-delay 0", "repl-ping-replica-period 1")
	process, err := node.Start(ctx)
	if err != nil {
		return err
	}
	commands := [][]string{{"CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i + 1)}}
	if i < clusterPrimaries {
		commands = append(commands, []string{"CLUSTER", "ADDSLOTSRANGE",
			strconv.Itoa(i * Slots / clusterPrimaries), strconv.Itoa((i+1)*Slots/clusterPrimaries - 1)})
	}
	earlier := c.Nodes
	c.Nodes, c.Processes = append(c.Nodes, node), append(c.Processes, process)
	for _, command := range commands {
		if _, err := node.Tell(ctx, command...); err != nil {
			return err
		}
	}
	host, port, _ := net.SplitHostPort(node.Address)
	for _, other := range earlier {
		if _, err := other.Tell(ctx, "CLUSTER", "MEET", host, port, busPort); err != nil {
			return err
		}
	}
	return nil
}

// await repeats a command on each node until its answer has the wanted text.
func (c *Cluster) await(ctx context.Context, nodes []Redis, wanted string, command ...string) error {
	for _, node := range nodes {
		if err := c.Processes[0].Await(ctx, func() bool {
			answer, _ := node.Tell(ctx, command...)
			return strings.Contains(answer, wanted)
		}); err != nil {
			return fmt.Errorf("%s has no %q: %w", command, wanted, err)
		}
	}
	return nil
}

// URL returns the cluster's address in the form of --redis-url.
func (c *Cluster) URL() string {
	return c.Nodes[0].URL() + "?addr=" + c.Nodes[1].Address + "&addr=" + c.Nodes[2].Address
}

// Move gives a slot and its keys to another primary, as `redis-cli --cluster reshard` does.
// midway is called while the keys have moved and the slot has not.
func (c *Cluster) Move(ctx context.Context, slot int, from, to Redis, midway func()) (err error) {
	tell := func(node Redis, words ...string) (answer string) {
		if err == nil {
			answer, err = node.Tell(ctx, words...)
		}
		return answer
	}
	number, source, target := strconv.Itoa(slot), tell(from, "CLUSTER", "MYID"), tell(to, "CLUSTER", "MYID")
	host, port, _ := net.SplitHostPort(to.Address)
	tell(to, "CLUSTER", "SETSLOT", number, "IMPORTING", source)
	tell(from, "CLUSTER", "SETSLOT", number, "MIGRATING", target)
	if keys := tell(from, "CLUSTER", "GETKEYSINSLOT", number, "100000"); keys != "" {
		tell(from, append([]string{"MIGRATE", host, port, "", "0", "5000", "AUTH", to.Password, "KEYS"},
			strings.Split(keys, "\n")...)...)
	}
	midway()
	tell(to, "CLUSTER", "SETSLOT", number, "NODE", target)
	tell(from, "CLUSTER", "SETSLOT", number, "NODE", target)
	return err
}

// Stop ends every node.
func (c *Cluster) Stop() {
	for _, process := range c.Processes {
		process.Signal(process.stop)
	}
	for _, process := range c.Processes {
		process.Stop()
	}
}

// Tell sends one command on a connection of its own. A list comes back as lines.
func (r Redis) Tell(ctx context.Context, words ...string) (string, error) {
	client, err := rueidis.NewClient(rueidis.ClientOption{
		InitAddress: []string{r.Address}, Password: r.Password, ForceSingleClient: true, DisableCache: true,
		DisableRetry: true, PipelineMultiplex: -1, RingScaleEachConn: 1,
		ReadBufferEachConn: 4096, WriteBufferEachConn: 4096,
	})
	if err != nil {
		return "", err
	}
	defer client.Close()
	reply, err := client.Do(ctx, client.B().Arbitrary(words...).Build()).ToMessage()
	switch {
	case err != nil:
		return "", err
	case reply.IsArray():
		lines, err := reply.AsStrSlice()
		return strings.Join(lines, "\n"), err
	case reply.IsInt64():
		n, err := reply.AsInt64()
		return strconv.FormatInt(n, 10), err
	}
	return reply.ToString()
}
