package google

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
)

// SafeBrowsing returns a client of urls.search, which Google offers for
// non-commercial use. An empty baseURL means Google's.
func SafeBrowsing(baseURL, key string) *Client {
	service := api{"Safe Browsing", "https://safebrowsing.googleapis.com", 50, (*Client).searchURLs}
	return newClient(service, baseURL, key)
}

// threatTypes are in the order of their numbers, from 1. Google says to disregard any other.
var threatTypes = []string{"MALWARE", "SOCIAL_ENGINEERING", "UNWANTED_SOFTWARE", "POTENTIALLY_HARMFUL_APPLICATION"}

func (c *Client) searchURLs(ctx context.Context, urls []string) (verdict, error) {
	answer, err := c.get(ctx, "/v5/urls:search", url.Values{"urls": urls})
	if err != nil {
		return verdict{}, err
	}
	// The service answers in protobuf, though its reference shows JSON.
	read := threatsInJSON
	if answer.protobuf {
		read = threatsInProtobuf
	}
	threats, lifetime, err := read(answer.body)
	if err != nil {
		return verdict{}, errShape
	}
	v := verdict{expires: c.now().Add(lifetime)}
	if i := slices.IndexFunc(threatTypes, func(known string) bool { return slices.Contains(threats, known) }); i >= 0 {
		v.threat = threatTypes[i]
	}
	return v, nil
}

func threatsInJSON(body []byte) (threats []string, lifetime time.Duration, err error) {
	var answer struct {
		Threats       []struct{ ThreatTypes []string }
		CacheDuration string
	}
	err = json.Unmarshal(body, &answer)
	for _, match := range answer.Threats {
		threats = append(threats, match.ThreatTypes...)
	}
	lifetime, _ = time.ParseDuration(answer.CacheDuration) // without one, the answer is not reused
	return threats, lifetime, err
}

// threatsInProtobuf reads a SearchUrlsResponse. Google's Go client for this API reads JSON only.
func threatsInProtobuf(body []byte) (threats []string, lifetime time.Duration, err error) {
	const threatsField, cacheDurationField, threatTypesField = 1, 2, 2
	answer, err := fields(body)
	if err != nil {
		return nil, 0, err
	}
	for _, entry := range answer[threatsField] {
		match, err := fields(entry)
		if err != nil {
			return nil, 0, err
		}
		for packed := slices.Concat(match[threatTypesField]...); len(packed) > 0; {
			number, size := protowire.ConsumeVarint(packed)
			if size < 0 {
				return nil, 0, protowire.ParseError(size)
			}
			if number >= 1 && number <= uint64(len(threatTypes)) {
				threats = append(threats, threatTypes[number-1])
			}
			packed = packed[size:]
		}
	}
	var duration durationpb.Duration
	err = proto.Unmarshal(slices.Concat(answer[cacheDurationField]...), &duration)
	return threats, duration.AsDuration(), err
}

// fields splits a protobuf message into the values of each field.
func fields(message []byte) (map[protowire.Number][][]byte, error) {
	all := map[protowire.Number][][]byte{}
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		_, _, tagSize := protowire.ConsumeTag(message)
		value := message[tagSize:size]
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		all[number] = append(all[number], value)
		message = message[size:]
	}
	return all, nil
}
