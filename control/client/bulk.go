package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
)

// A bulk request is small enough for a proxy's usual limit on a body.
const bulkRows, bulkBytes = 1000, 512 << 10

// Result is what became of a draft: its link, or else why it was refused.
type Result struct {
	Link    Link
	Refusal *Error
}

// CreateLinks makes any number of links in bounded memory, and gives a result for each draft, in order. An error is
// its last value. With the same key and drafts, a second run within 24 hours gives the same links, so a job can
// go on after a crash. The key is random unless set.
func (c *Client) CreateLinks(ctx context.Context, drafts iter.Seq[Draft], key string) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		var (
			body           bytes.Buffer
			rows, requests int
			run            = cmp.Or(key, rand.Text())
		)
		flush := func() bool {
			results, err := c.sendRows(ctx, body.Bytes(), rows, fmt.Sprint(run, " ", requests))
			if err != nil {
				yield(Result{}, err)
				return false
			}
			for _, result := range results {
				if !yield(result, nil) {
					return false
				}
			}
			body, rows, requests = bytes.Buffer{}, 0, requests+1
			return true
		}
		for draft := range drafts {
			if err := json.NewEncoder(&body).Encode(draft); err != nil {
				yield(Result{}, err)
				return
			}
			rows++
			if (rows == bulkRows || body.Len() >= bulkBytes) && !flush() {
				return
			}
		}
		if rows > 0 {
			flush()
		}
	}
}

func (c *Client) sendRows(ctx context.Context, body []byte, rows int, key string) ([]Result, error) {
	request, err := c.NewRequest(ctx, http.MethodPost, Path("links", "bulk"), nil, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-ndjson")
	request.Header.Set("Idempotency-Key", key)
	results := make([]Result, rows)
	return results, c.exchange(request, func(answer io.Reader) (err error) {
		lines := json.NewDecoder(answer)
		for i := range results {
			results[i], err = readResult(lines)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func readResult(lines *json.Decoder) (r Result, err error) {
	var line json.RawMessage
	if err := lines.Decode(&line); err != nil {
		return r, fmt.Errorf("the answer broke off: %w", err)
	}
	var refused struct {
		Error  string `json:"error"`
		Status int    `json:"status"`
	}
	if json.Unmarshal(line, &refused) != nil || refused.Error == "" { // a link's status is a word
		err = json.Unmarshal(line, &r.Link)
		return r, err
	}
	r.Refusal = &Error{Status: refused.Status, Detail: refused.Error}
	if refused.Status >= http.StatusInternalServerError || refused.Status == http.StatusUnauthorized {
		return r, r.Refusal
	}
	return r, nil
}
