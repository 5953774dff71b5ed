// Command pipit is Pipit's control plane and its command-line client.
package main
