// Package members keeps the people who use the dashboard: their roles, the
// invitations by which they join, and their sessions.
package members
