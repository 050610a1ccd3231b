/*
 * Fetches /file from a server over several connections, and compares each reply with FILE.
 * At a fixed RATE, latency counts from when a request was due, so a stall shows in all that it held up.
 */
#define _GNU_SOURCE
#include "bootmatrix_timing.h"
#include <arpa/inet.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* Each doubling of the nanoseconds has 1024 buckets, so a percentile is within 0.1%. */
enum { STEPS = 1024, DOUBLINGS = 44, MOST_HEADER = 4096 };

static const char usage[] = "usage: http_load ADDRESS PORT FILE CONNECTIONS SECONDS RATE    (rate 0 is full speed)";
static const char request[] = "GET /file HTTP/1.1\r\nHost: localhost\r\n\r\n";
static const double rate_tolerance = 0.05;

struct client {
    pthread_t thread;
    int number, socket;
    char *reply;
    double replies, total, slowest, end;
    uint32_t buckets[STEPS * DOUBLINGS];
};

static char *expected;
static size_t expected_size;
static int connections;
static double seconds, rate, start;
static pthread_barrier_t gate;

static void read_expected(const char *name)
{
    struct stat about;
    FILE *file = fopen(name, "rb");
    require(file && fstat(fileno(file), &about) == 0, "cannot open the file");
    expected_size = (size_t)about.st_size;
    expected = malloc(expected_size);
    require(expected && fread(expected, 1, expected_size, file) == expected_size, "cannot read the file");
    fclose(file);
}

static void fetch(struct client *client)
{
    require(send(client->socket, request, sizeof request - 1, MSG_NOSIGNAL) == sizeof request - 1,
            "the server closed a connection");
    char *reply = client->reply, *body = NULL;
    size_t size = 0;
    while (!body || reply + size < body + expected_size) {
        ssize_t more = recv(client->socket, reply + size, MOST_HEADER + expected_size - size, 0);
        require(more > 0, "the server closed a connection");
        size += (size_t)more;
        if (!body && (body = memmem(reply, size, "\r\n\r\n", 4))) {
            body += 4;
            require(!strncmp(reply, "HTTP/1.1 200 ", 13), "the server refused a request");
        }
    }
    require(reply + size == body + expected_size && !memcmp(body, expected, expected_size),
            "a reply was not the file");
}

static void sleep_until(double time)
{
    struct timespec until = {(time_t)time, (long)(fmod(time, 1) * 1e9)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}

static void note(struct client *client, double latency)
{
    int doubling;
    double fraction = frexp(fmax(latency * 1e9, 1), &doubling);
    require(doubling < DOUBLINGS, "a reply took hours");
    client->buckets[doubling * STEPS + (int)((2 * fraction - 1) * STEPS)]++;
    client->replies++;
    client->total += latency;
    client->slowest = fmax(client->slowest, latency);
}

static void *send_requests(void *argument)
{
    struct client *client = argument;
    /* The first reply waits for a worker to start and to accept the connection. */
    fetch(client);
    if (pthread_barrier_wait(&gate) == PTHREAD_BARRIER_SERIAL_THREAD)
        start = now();
    pthread_barrier_wait(&gate);
    /* Requests that are overdue at the end are the slowest, so they get time to be sent too. */
    double limit = rate ? seconds / (1 - rate_tolerance) : seconds;
    for (client->end = now(); client->end - start < limit;) {
        double due = client->end;
        if (rate) {
            /* The connections take turns, so that requests are evenly spaced. */
            double offset = (client->replies * connections + client->number) / rate;
            if (offset >= seconds)
                break;
            due = start + offset;
            if (due > client->end)
                sleep_until(due);
        }
        fetch(client);
        client->end = now();
        note(client, client->end - due);
    }
    return NULL;
}

static double percentile(const struct client *clients, double replies, double share)
{
    double seen = 0;
    int bucket = -1;
    while (seen < replies * share) {
        bucket++;
        for (int i = 0; i < connections; i++)
            seen += clients[i].buckets[bucket];
    }
    return ldexp(1 + (double)(bucket % STEPS) / STEPS, bucket / STEPS - 1) / 1e9;
}

static void report(const struct client *clients)
{
    double replies = 0, total = 0, slowest = 0, end = start + seconds;
    for (int i = 0; i < connections; i++) {
        replies += clients[i].replies;
        total += clients[i].total;
        slowest = fmax(slowest, clients[i].slowest);
        end = fmax(end, clients[i].end);
    }
    require(replies > 0, "no request was sent. Raise seconds");
    /* A backlog grows for as long as the run lasts, so its latency would say nothing about the server. */
    if (replies < floor(rate * seconds)) {
        fprintf(stderr, "the host reached %.0f of the %.0f requests a second asked for. Lower rate\n",
                replies / (end - start), rate);
        exit(1);
    }
    printf("requests %.3f a second (%.0f replies)\n", replies / (end - start), replies);
    printf("latency %.3f us\n", total / replies * 1e6);
    printf("latency_p99 %.3f us\n", percentile(clients, replies, 0.99) * 1e6);
    printf("latency_p999 %.3f us\n", percentile(clients, replies, 0.999) * 1e6);
    printf("latency_max %.3f us\n", slowest * 1e6);
}

int main(int argc, char **argv)
{
    require(argc == 7, usage);
    double port = number_argument(argv[2], 1, usage);
    require(port <= UINT16_MAX, usage);
    struct sockaddr_in server = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    require(inet_pton(AF_INET, argv[1], &server.sin_addr) == 1, usage);
    read_expected(argv[3]);
    connections = (int)number_argument(argv[4], 1, usage);
    seconds = number_argument(argv[5], 0, usage);
    rate = number_argument(argv[6], 0, usage);
    /* Otherwise the kernel may end each sleep 50 us late, which is more than a request takes. */
    require(prctl(PR_SET_TIMERSLACK, 1UL, 0UL, 0UL, 0UL) == 0, "cannot set the timer slack");

    struct client *clients = calloc((size_t)connections, sizeof *clients);
    require(clients && !pthread_barrier_init(&gate, NULL, (unsigned)connections), "too many connections. Use fewer");
    for (int i = 0; i < connections; i++) {
        struct client *client = &clients[i];
        client->number = i;
        client->reply = malloc(MOST_HEADER + expected_size);
        client->socket = socket(AF_INET, SOCK_STREAM, 0);
        require(client->reply && client->socket >= 0, "too many connections. Use fewer");
        require(!connect(client->socket, (struct sockaddr *)&server, sizeof server), "cannot connect to the server");
        require(!pthread_create(&client->thread, NULL, send_requests, client), "too many connections. Use fewer");
    }
    for (int i = 0; i < connections; i++)
        require(!pthread_join(clients[i].thread, NULL), "cannot wait for a thread");
    report(clients);
    return fflush(stdout) != 0;
}
