//go:build !linux

package loop

import (
	"context"
	"net"

	"pipit/edge/internal/front"
)

// Serve falls back on a goroutine for each connection.
func Serve(ctx context.Context, server *front.Server, _ Handler, plain, secure net.Listener) error {
	return server.ServePlainly(ctx, plain, secure)
}
