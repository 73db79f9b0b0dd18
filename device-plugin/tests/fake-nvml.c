// Stands in for NVIDIA's libnvidia-ml.so.1. The file `cards`, beside the library, says what it sees:
//
//   card GPU-a mib=8192 celsius=90 ecc=1     a card, with any of the settings in `get`
//   xid GPU-a 79                             an event, once, when the line is appended
//   driver down=1                            or hang=1
//
// Like the real one, it lists cards only in nvmlInit. With no such file it has one healthy card.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OK, INVALID = 2, UNSUPPORTED = 3, NOT_FOUND = 6, NO_DRIVER = 9, TIMEOUT = 10, LOST = 15 };
enum { MAX_CARDS = 32, XID_EVENT = 8, REMAP_PENDING = 144, REMAP_FAILURE = 145 };

typedef struct { char uuid[96]; } Card;
typedef struct { Card *card; int seen; } EventSet;
typedef struct { Card *card; uint64_t type, data; unsigned instances[2]; } Event;
typedef struct { uint64_t total, free, used; } Memory;
typedef struct { unsigned version; uint64_t total, reserved, free, used; } Memory2;
typedef struct { char legacy[16]; unsigned domain, bus, device, id, subsystem; char name[32]; } Pci;
typedef struct { unsigned id, scope; int64_t time, latency; int type, status; uint64_t value; } Field;

static Card cards[MAX_CARDS];
static unsigned card_count;

// Copies what follows `start` on the line that is number `nth` of those that begin so.
static int find(const char *start, int nth, char rest[static 256]) {
  Dl_info self;
  char path[4096], line[256], fallback[] = "card GPU-fake \n";
  dladdr(cards, &self);
  snprintf(path, sizeof path, "%s", self.dli_fname);
  strcpy(strrchr(path, '/'), "/cards");
  FILE *file = fopen(path, "r");
  if (!file) file = fmemopen(fallback, strlen(fallback), "r");
  int found = 0;
  while (!found && fgets(line, sizeof line, file)) {
    line[strcspn(line, "\n")] = ' ';
    found = !strncmp(line, start, strlen(start)) && nth-- == 0;
  }
  fclose(file);
  if (found) strcpy(rest, line + strlen(start) - 1);
  return found;
}

// A card's setting, or the driver's. A card that has no line is lost.
static long get(const Card *card, const char *name, long otherwise) {
  char start[128] = "driver ", rest[256], key[32];
  if (card) snprintf(start, sizeof start, "card %s ", card->uuid);
  if (!find(start, 0, rest)) return card && !strcmp(name, "lost") ? 1 : otherwise;
  snprintf(key, sizeof key, " %s=", name);
  const char *at = strstr(rest, key);
  return at ? atol(at + strlen(key)) : otherwise;
}

static int reach(const Card *card) {
  while (get(NULL, "hang", 0)) usleep(10000);
  return get(card, "lost", 0) ? LOST : OK;
}

// A setting of -1 is a sensor that the card lacks.
static int report(const Card *card, const char *name, long otherwise, long scale, unsigned *out) {
  long value = get(card, name, otherwise);
  *out = value * scale;
  return value < 0 ? UNSUPPORTED : reach(card);
}

static int text(const char *value, char *out, unsigned size) {
  snprintf(out, size, "%s", value);
  return OK;
}

int nvmlInit_v2(void) {
  char rest[256];
  if (get(NULL, "down", 0)) return NO_DRIVER;
  for (card_count = 0; card_count < MAX_CARDS && find("card ", card_count, rest); card_count++)
    sscanf(rest, "%95s", cards[card_count].uuid);
  return OK;
}
int nvmlInitWithFlags(unsigned flags) { return nvmlInit_v2(); }
int nvmlShutdown(void) { return OK; }
int nvmlSystemGetDriverVersion(char *out, unsigned size) { return text("580.1.2", out, size); }
int nvmlDeviceGetCount_v2(unsigned *count) { return *count = card_count, OK; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, Card **card) {
  return index < card_count ? reach(*card = &cards[index]) : INVALID;
}
int nvmlDeviceGetHandleByUUID(const char *uuid, Card **card) {
  for (unsigned i = 0; i < card_count; i++)
    if (!strcmp(cards[i].uuid, uuid)) return reach(*card = &cards[i]);
  return NOT_FOUND;
}

int nvmlDeviceGetIndex(Card *c, unsigned *out) { return *out = c - cards, OK; }
int nvmlDeviceGetUUID(Card *c, char *out, unsigned size) { return text(c->uuid, out, size); }
int nvmlDeviceGetName(Card *c, char *out, unsigned size) { return text("Fake (X) 1", out, size); }
int nvmlDeviceGetMinorNumber(Card *c, unsigned *out) { return report(c, "minor", c - cards, 1, out); }
int nvmlDeviceGetTemperature(Card *c, int sensor, unsigned *out) { return report(c, "celsius", 40, 1, out); }
int nvmlDeviceGetPowerUsage(Card *c, unsigned *out) { return report(c, "watts", 100, 1000, out); }
int nvmlDeviceGetEnforcedPowerLimit(Card *c, unsigned *out) { return report(c, "limit", 300, 1000, out); }
int nvmlDeviceGetUtilizationRates(Card *c, unsigned *out) { return out[1] = 0, report(c, "busy", 0, 1, out); }
int nvmlDeviceGetComputeMode(Card *c, unsigned *out) { return report(c, "mode", 0, 1, out); }
int nvmlDeviceGetRetiredPagesPendingStatus(Card *c, unsigned *out) { return report(c, "retire", -1, 1, out); }
int nvmlDeviceGetMigMode(Card *c, unsigned *now, unsigned *next) { return *next = 0, report(c, "mig", -1, 1, now); }
int nvmlDeviceGetCudaComputeCapability(Card *c, int *major, int *minor) { return *major = 8, *minor = 0, OK; }
int nvmlDeviceGetPciInfo_v3(Card *c, Pci *pci) { return *pci = (Pci){.bus = 0xa0 + (c - cards)}, OK; }

int nvmlDeviceGetMemoryInfo_v2(Card *c, Memory2 *m) {
  m->total = get(c, "mib", 8192) << 20;
  m->reserved = get(c, "reserved", 0) << 20;
  m->used = get(c, "used", 0) << 20;
  m->free = m->total - m->reserved - m->used;
  return reach(c);
}
int nvmlDeviceGetMemoryInfo(Card *c, Memory *out) {
  Memory2 m;
  int status = nvmlDeviceGetMemoryInfo_v2(c, &m);
  *out = (Memory){m.total, m.free, m.used + m.reserved};
  return status;
}

// Corrected errors and those of the card's whole life are many, and must not count.
int nvmlDeviceGetTotalEccErrors(Card *c, int uncorrected, int aggregate, uint64_t *count) {
  *count = uncorrected && !aggregate ? get(c, "ecc", 0) : 1000;
  return reach(c);
}

int nvmlDeviceGetFieldValues(Card *c, int count, Field *fields) {
  for (Field *f = fields; f < fields + count; f++) {
    unsigned value;
    const char *name = f->id == REMAP_PENDING ? "remap" : f->id == REMAP_FAILURE ? "worn" : "action";
    f->status = report(c, name, -1, 1, &value);
    f->type = 1;
    f->value = value;
  }
  return reach(c);
}

static int next_xid(EventSet *set, uint64_t *xid) {
  char start[128], rest[256];
  snprintf(start, sizeof start, "xid %s ", set->card->uuid);
  if (!find(start, set->seen, rest)) return 0;
  set->seen++;
  *xid = atol(rest);
  return 1;
}

int nvmlEventSetCreate(EventSet **set) { return *set = calloc(1, sizeof **set), OK; }
int nvmlEventSetFree(EventSet *set) { return free(set), OK; }
int nvmlDeviceRegisterEvents(Card *c, uint64_t types, EventSet *set) {
  if (types != XID_EVENT || get(c, "deaf", 0)) return UNSUPPORTED;
  set->card = c;
  for (uint64_t earlier; next_xid(set, &earlier);) {}
  return OK;
}
int nvmlEventSetWait_v2(EventSet *set, Event *event, unsigned milliseconds) {
  *event = (Event){set->card, XID_EVENT};
  if (next_xid(set, &event->data)) return OK;
  for (unsigned i = 0; i < card_count; i++)
    if (reach(&cards[i])) return LOST;
  return TIMEOUT;
}

// Whoever changes a card's settings dies of it.
#define FORBIDDEN(name) int nvmlDevice##name(void) { abort(); }
FORBIDDEN(SetPowerManagementLimit) FORBIDDEN(SetGpuLockedClocks) FORBIDDEN(SetApplicationsClocks)
FORBIDDEN(SetComputeMode) FORBIDDEN(SetPersistenceMode) FORBIDDEN(SetMigMode) FORBIDDEN(SetEccMode)
FORBIDDEN(ClearEccErrorCounts) FORBIDDEN(SetTemperatureThreshold) FORBIDDEN(SetAccountingMode)
