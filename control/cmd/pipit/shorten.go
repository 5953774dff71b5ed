package main

import (
	"context"
	"fmt"
	"net/http"

	"pipit/control/internal/client"
	"pipit/control/internal/links"
)

type shortenCommand struct {
	client.Flags
	URL string `arg:"" help:"The destination."`
}

func (c *shortenCommand) Run(ctx context.Context) error {
	api, err := c.Client()
	if err != nil {
		return err
	}
	link, err := client.Call[links.View](ctx, api, http.MethodPost, "/v1/links", nil, &links.Draft{Settings: links.Settings{URL: c.URL}})
	if err != nil {
		return err
	}
	_, err = fmt.Println(link.ShortURL)
	return err
}
