package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	pipit "pipit/control/client"
	"pipit/control/internal/conversions"
	"pipit/control/internal/conversions/orders"
)

// RecordConversions is an orders.Send.
func (c *Client) RecordConversions(
	ctx context.Context, drafts []conversions.Draft, dryRun bool,
) ([]orders.Answer, error) {
	var lines bytes.Buffer
	for i := range drafts {
		if err := json.NewEncoder(&lines).Encode(&drafts[i]); err != nil {
			return nil, err
		}
	}
	query := url.Values{"dry_run": {strconv.FormatBool(dryRun)}}
	request, err := c.NewRequest(ctx, http.MethodPost, "/v1/conversions/bulk", query, &lines)
	if err != nil {
		return nil, err
	}
	body, err := c.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	answers, decoder := make([]orders.Answer, len(drafts)), json.NewDecoder(body)
	for i := range answers {
		var line struct {
			orders.Answer
			Status int `json:"status"`
		}
		if err := decoder.Decode(&line); err != nil {
			return nil, fmt.Errorf("the server's answer broke off: %w", err)
		}
		if line.Status >= http.StatusInternalServerError || line.Status == http.StatusUnauthorized {
			return nil, &pipit.Error{Status: line.Status, Detail: line.Error}
		}
		answers[i] = line.Answer
	}
	return answers, nil
}
