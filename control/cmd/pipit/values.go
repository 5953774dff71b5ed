package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"pipit/control/internal/analytics/calendar"
	"pipit/shared/behaviour"
)

// moment is a time in RFC 3339, a local date or time, or a span from now such as 36h or 30d.
type moment struct{ time.Time }

func (m *moment) UnmarshalText(text []byte) (err error) {
	m.Time, err = parseMoment(string(text), time.Local)
	return err
}

func parseMoment(text string, zone *time.Location) (time.Time, error) {
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return calendar.FirstMoment(date, zone), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04", "2006-01-02 15:04", time.DateTime} {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t, nil
		}
	}
	span, err := parseSpan(text)
	if err != nil {
		return time.Time{}, fmt.Errorf(
			"%q is not a time such as 2030-01-31, 2030-01-31T18:00:00+01:00, 36h or 30d", text)
	}
	return time.Now().Add(span).Truncate(time.Second), nil
}

// orNil returns nil for a flag that was not given.
func (m *moment) orNil() *time.Time {
	if m.IsZero() {
		return nil
	}
	return &m.Time
}

// parseSpan reads a positive duration, which may be in whole days.
func parseSpan(text string) (time.Duration, error) {
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			text = strconv.FormatUint(24*days, 10) + "h"
		}
	}
	span, err := time.ParseDuration(text)
	if err != nil || span <= 0 {
		return 0, fmt.Errorf("%q is not a span such as 36h or 30d", text)
	}
	return span, nil
}

// rate is a number of requests in a span: 100/s, 500/10m, or 100 for a second.
type rate behaviour.RateLimit

func (r *rate) UnmarshalText(text []byte) (err error) {
	count, per, hasSpan := strings.Cut(string(text), "/")
	if !hasSpan {
		per = "s"
	}
	if len(per) == 1 {
		per = "1" + per
	}
	span, spanErr := parseSpan(per)
	r.Requests, err = strconv.ParseInt(count, 10, 64)
	if err != nil || spanErr != nil || span%time.Second != 0 {
		return fmt.Errorf("%q is not a rate such as 100/s or 500/10m", text)
	}
	r.Seconds = int64(span / time.Second)
	return nil
}

// jsonFile is the content of the file that a flag names.
type jsonFile string

func (f *jsonFile) UnmarshalText(path []byte) error {
	content, err := readSmall(string(path))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, new(json.RawMessage)); err != nil {
		return fmt.Errorf("%s is not JSON: %w", path, err)
	}
	*f = jsonFile(content)
	return nil
}

func (f jsonFile) MarshalJSON() ([]byte, error) { return json.RawMessage(f).MarshalJSON() }

// readSmall reads a file that must fit in a request. "-" is standard input.
func readSmall(path string) (content []byte, err error) {
	const limit = 1 << 20
	file := os.Stdin
	if path != "-" {
		file, err = os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
	}
	content, err = io.ReadAll(io.LimitReader(file, limit+1))
	if len(content) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", path)
	}
	return bytes.TrimPrefix(content, []byte("\ufeff")), err
}

var errNoChange = errors.New("there is nothing to change; --help lists the settings")

// mergePatch returns the fields that set has, and a null for each of unset.
func mergePatch[T any](set T, unset []string) (patch map[string]json.RawMessage, err error) {
	text, err := json.Marshal(set)
	if err == nil {
		err = json.Unmarshal(text, &patch)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range unset {
		field := strings.ReplaceAll(name, "-", "_")
		if value := patch[field]; value != nil && string(value) != "null" {
			return nil, fmt.Errorf("--unset: %s is set too", name)
		}
		patch[field] = json.RawMessage("null")
	}
	if len(patch) == 0 {
		return nil, errNoChange
	}
	return patch, nil
}
