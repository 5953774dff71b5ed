package bans

import (
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/rueidis"

	"pipit/shared/localserver"
	"pipit/shared/redisconn/redistest"
)

// clusterStore uses a cluster of one node, which refuses cross-slot commands as any other does.
func clusterStore(t *testing.T) *Store {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	address, err := localserver.FreeAddress()
	must(err)
	bus, err := localserver.FreeAddress()
	must(err)
	_, busPort, err := net.SplitHostPort(bus)
	must(err)
	server := &redistest.Server{Redis: localserver.Redis{Dir: t.TempDir(), Address: address, Password: "test",
		Settings: []string{"cluster-enabled yes", "cluster-announce-ip 127.0.0.1", "cluster-port " + busPort}}}
	server.Process, err = server.Start(t.Context())
	must(err)
	t.Cleanup(server.Stop)

	node, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{address}, Password: "test", ForceSingleClient: true})
	must(err)
	defer node.Close()
	must(node.Do(t.Context(), node.B().Arbitrary("CLUSTER", "ADDSLOTSRANGE", "0", "16383").Build()).Error())
	must(server.Await(t.Context(), func() bool {
		info, _ := node.Do(t.Context(), node.B().ClusterInfo().Build()).ToString()
		return strings.Contains(info, "cluster_state:ok")
	}))
	return New(server.Connect(t))
}

func TestEverythingWorksOnACluster(t *testing.T) {
	s := clusterStore(t)
	b := Of(netip.MustParsePrefix("2001:db8::/64"), time.Now(), time.Now().Add(time.Hour), 2)
	put(t, s, b)
	wantList(t, s, b)
	if found, err := s.Lift(t.Context(), b.Network); !found || err != nil {
		t.Errorf("lift: %v, %v", found, err)
	}
	if got := follow(t, s, Position{}).Bans; len(got) != 1 || !got[0].Lifted {
		t.Errorf("followed %v", got)
	}
	totals, err := s.AddMisses(t.Context(), []Misses{{"a", 2, time.Minute}, {"b", 3, time.Minute}, {"a", 4, time.Minute}})
	if err != nil || !slices.Equal(totals, []int64{2, 3, 6}) {
		t.Errorf("totals %v, %v", totals, err)
	}
}
