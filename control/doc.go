// Package control is the control plane: it owns Postgres, serves the API, and feeds the edges.
package control
