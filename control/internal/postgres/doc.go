// Package postgres opens the database, migrates it and runs transactions.
package postgres
