// Package clickevent is a click as other systems are told of it, by a webhook or through Kafka.
package clickevent
