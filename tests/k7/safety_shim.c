// Lets ctypes call comma's safety code, whose headers come with the opendbc package.
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

uint32_t clock_us;
uint32_t microsecond_timer_get(void) { return clock_us; }

#include "opendbc/safety/can.h"
#include "opendbc/safety/safety.h"

// A frame that is `ours` goes to the transmit hook, and any other to the receive hook.
bool judge(bool ours, int bus, int address, const char *data, int length) {
  CANPacket_t packet = {.bus = bus, .addr = address, .data_len_code = length};
  memcpy(packet.data, data, length);
  return ours ? safety_tx_hook(&packet) : safety_rx_hook(&packet);
}
