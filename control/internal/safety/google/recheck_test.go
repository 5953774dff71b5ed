package google

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pipit/control/googletest"
)

func ticks(n int) chan time.Time {
	all := make(chan time.Time, n)
	for range n {
		all <- time.Time{}
	}
	return all
}

func TestARecheckTakesATickForEachCallAndNoCleanAnswerFromTheCache(t *testing.T) {
	eachAPI(t, func(t *testing.T, server *googletest.Server, c *Client) {
		urls := []string{good, good + "turned", good + "odd"}
		if _, err := c.Check(t.Context(), urls); err != nil {
			t.Fatal(err)
		}
		server.Flag(urls[1], "MALWARE")
		server.Flag(urls[2], googletest.Invalid)
		before, pace := server.Requests(), ticks(100)
		got, err := c.Recheck(t.Context(), urls, pace)
		want := []Result{{Checked, ""}, {Checked, "MALWARE"}, {Rejected, ""}}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%v, %v", got, err)
		}
		if calls := server.Requests() - before; calls != 100-len(pace) {
			t.Errorf("%d calls for %d ticks", calls, 100-len(pace))
		}
	})
}

func TestAWrongKeyRejectsNoURLAndIsNamed(t *testing.T) {
	eachAPI(t, func(t *testing.T, _ *googletest.Server, c *Client) {
		c.key = "wrong"
		got, err := c.Recheck(t.Context(), []string{good}, ticks(2))
		if got[0].State != Unknown || !strings.Contains(fmt.Sprint(err), "API key not valid") {
			t.Errorf("%v, %v", got, err)
		}
	})
}

func TestSafeBrowsingFindsURLsBelowAListedOneAmongLongOnes(t *testing.T) {
	server := googletest.New(key)
	defer server.Close()
	server.Flag("kit.example/a/", "SOCIAL_ENGINEERING")
	urls := []string{"https://www.kit.example/a/b?c", "https://kit.example/b", "http://kit.example/a/"}
	want := []string{"SOCIAL_ENGINEERING", "", "SOCIAL_ENGINEERING"}
	for i := range 40 {
		urls, want = append(urls, fmt.Sprint(good, i, strings.Repeat("/", 1000))), append(want, "")
	}
	if got, err := SafeBrowsing(server.URL, key).Check(t.Context(), urls); err != nil || !slices.Equal(got, want) {
		t.Errorf("%q, %v", got, err)
	}
}

func TestBothFormsOfSafeBrowsingsAnswer(t *testing.T) {
	// One match with the packed types 2 and 99, one with the unpacked type 1, and 300 seconds.
	const protobuf = "\x0a\x08\x0a\x02a/\x12\x02\x02\x63" + "\x0a\x02\x10\x01" + "\x12\x03\x08\xac\x02"
	const json = `{"threats": [{"url": "a/", "threatTypes": ["SOCIAL_ENGINEERING", "MALWARE"]}],
		"cacheDuration": "300s"}`
	for body, read := range map[string]func([]byte) ([]string, time.Duration, error){
		protobuf: threatsInProtobuf, json: threatsInJSON,
	} {
		threats, lifetime, err := read([]byte(body))
		want := []string{"SOCIAL_ENGINEERING", "MALWARE"}
		if err != nil || !slices.Equal(threats, want) || lifetime != 5*time.Minute {
			t.Errorf("%q: %q, %v, %v", body, threats, lifetime, err)
		}
		if _, _, err := read([]byte(body[:5])); err == nil {
			t.Errorf("%q was read though cut short", body)
		}
	}
}

func FuzzProtobuf(f *testing.F) {
	f.Add([]byte("\x0a\x02\x10\x01\x12\x03\x08\xac\x02"))
	f.Fuzz(func(t *testing.T, body []byte) {
		threats, _, _ := threatsInProtobuf(body)
		for _, threat := range threats {
			if !slices.Contains(threatTypes, threat) {
				t.Errorf("unknown threat %q", threat)
			}
		}
	})
}
