package e2e

import (
	"context"
	"encoding/json"
	"net/netip"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"pipit/bench/stack"
	st "pipit/bench/stack/stacktest"
	"pipit/shared/localserver"
)

func TestClicksReachKafkaAfterItWasDown(t *testing.T) {
	t.Parallel()
	broker, err := localserver.FreeAddress()
	st.Must(t, err)
	s := st.Start(t, stack.Options{ControlArgs: []string{"--kafka-brokers", broker}})
	const clicks = 50
	code, control := st.Create(t, s.API, st.Object{"url": "https://example.com/"}).Code, s.Controls[0]
	for range clicks {
		st.Visit(t, s.Edges[0], "/"+code)
	}
	awaitClicks(t, s.API, "/v1/links/"+code, clicks, 0)
	control.Stop()
	st.Must(t, control.Start(t.Context()))
	st.Eventually(t, "the gauge shows the waiting clicks", func() bool { return st.Metric(t, &control.Part, "pipit_kafka_outbox_clicks") == clicks })

	cluster, err := kfake.NewCluster(kfake.Ports(int(netip.MustParseAddrPort(broker).Port())), kfake.SeedTopics(3, "pipit.clicks"))
	st.Must(t, err)
	defer cluster.Close()
	consumer, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics("pipit.clicks"))
	st.Must(t, err)
	defer consumer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for ids := map[string]bool{}; len(ids) < clicks; {
		fetches := consumer.PollFetches(ctx)
		st.Must(t, fetches.Err())
		for record := range fetches.RecordsAll() {
			var c sentClick
			st.Must(t, json.Unmarshal(record.Value, &c))
			if ids[c.ID] = true; c.Version != 1 || c.Code != code || c.Device != "mobile" || string(record.Key) != "localhost/"+code {
				t.Fatalf("got %s: %s", record.Key, record.Value)
			}
			wantNoVisitor(t, string(record.Value))
		}
	}
}
