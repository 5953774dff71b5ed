// Package access says who is calling and what they may do: workspaces, keys,
// roles, and the audit log of what they did.
package access
