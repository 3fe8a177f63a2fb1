// The SoapySDR module "driver=rfduel". It has no behaviour of its own: it relays every call to the
// ether process, whose Unix socket is named by $RFDUEL_ETHER. wire.py describes the messages.
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Formats.hpp>
#include <SoapySDR/Logger.hpp>
#include <SoapySDR/Registry.hpp>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <mutex>
#include <sstream>
#include <stdexcept>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace {

using SoapySDR::Kwargs;
using SoapySDR::Range;
using SoapySDR::RangeList;
using SoapySDR::Stream;
using Text = const std::string &;
using Words = std::vector<std::string>;

enum Operation : int32_t { CALL, READ, WRITE, STATUS };

struct Header {
    int32_t code, flags;
    int64_t timeNs, count, timeoutUs, size;
};

constexpr long REPLY_GRACE_S = 5; // the ether may wait two seconds for a reader that lags

// One connection, with one request in flight. After a failure it stays broken.
class Line {
public:
    Line() : fd(socket(AF_UNIX, SOCK_STREAM, 0)) {
        fcntl(fd, F_SETFD, FD_CLOEXEC);
        const char *path = std::getenv("RFDUEL_ETHER");
        sockaddr_un address{};
        address.sun_family = AF_UNIX;
        std::strncpy(address.sun_path, path ? path : "", sizeof address.sun_path - 1);
        const timeval tick{1, 0};
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &tick, sizeof tick);
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &tick, sizeof tick);
        alive = path && connect(fd, reinterpret_cast<sockaddr *>(&address), sizeof address) == 0;
    }
    ~Line() { close(fd); }

    // Replaces `header` with the reply's. `place` says where the reply's payload goes.
    template <class Place> bool exchange(Header &header, const void *payload, Place place) {
        const std::lock_guard<std::mutex> lock(mutex);
        ticksLeft = REPLY_GRACE_S + header.timeoutUs / 1000000;
        request.assign(reinterpret_cast<const char *>(&header), sizeof header);
        request.append(static_cast<const char *>(payload), header.size);
        alive = alive && move(request.data(), request.size(), true) && move(&header, sizeof header, false) &&
                move(place(header.size), header.size, false);
        return alive;
    }

    template <class... Arguments> Words call(const Arguments &...arguments) {
        std::ostringstream text;
        text.imbue(std::locale::classic());
        text.precision(17);
        ((text << arguments << '\0'), ...);
        std::string body = text.str(), reply;
        Header header{CALL, 0, 0, 0, 0, int64_t(body.size())};
        if (!exchange(header, body.data(), [&](size_t size) { return reply.resize(size), reply.data(); }))
            throw std::runtime_error("the ether does not answer");
        Words words;
        std::istringstream stream(reply);
        for (std::string word; std::getline(stream, word, '\0');) words.push_back(word);
        if (header.code < 0) throw std::runtime_error(words.at(0));
        if (header.code > 0) SoapySDR::log(SoapySDR::LogLevel(header.code), words.at(0));
        return words;
    }

    bool alive;

private:
    bool move(void *data, size_t size, bool outward) {
        for (char *next = static_cast<char *>(data); size;) {
            const ssize_t moved = outward ? send(fd, next, size, MSG_NOSIGNAL) : recv(fd, next, size, 0);
            if (moved > 0) next += moved, size -= moved;
            else if (moved == 0 || (errno != EINTR && (errno != EAGAIN || --ticksLeft <= 0))) return false;
        }
        return true;
    }

    const int fd;
    long ticksLeft = 0;
    std::string request;
    std::mutex mutex;
};

double number(Text word) {
    std::istringstream stream(word);
    stream.imbue(std::locale::classic());
    double value = 0;
    return stream >> value, value;
}

class Radio : public SoapySDR::Device {
public:
    explicit Radio(const Kwargs &args) {
        const std::string token = control.call("open", SoapySDR::KwargsToString(args), getpid()).at(0);
        for (Line *line : {&lines[0], &lines[1], &status}) line->call("attach", token);
    }
    ~Radio() override {
        try { control.call("close"); } catch (const std::exception &) {} // the ether has already gone
    }

    std::string getDriverKey() const override { return text("getDriverKey"); }
    std::string getHardwareKey() const override { return text("getHardwareKey"); }
    size_t getNumChannels(int d) const override { return real("getNumChannels", d); }
    bool getFullDuplex(int, size_t) const override { return real("getFullDuplex"); }
    Words listAntennas(int d, size_t) const override { return control.call("listAntennas", d); }
    void setAntenna(int d, size_t, Text name) override { control.call("setAntenna", d, name); }
    std::string getAntenna(int d, size_t) const override { return text("getAntenna", d); }

    Words listGains(int d, size_t) const override { return control.call("listGains", d); }
    bool hasGainMode(int d, size_t) const override { return real("hasGainMode", d); }
    void setGainMode(int d, size_t, bool on) override { control.call("setGainMode", d, on); }
    bool getGainMode(int d, size_t) const override { return real("getGainMode", d); }
    void setGain(int d, size_t c, double db) override { setGain(d, c, "", db); }
    void setGain(int d, size_t, Text name, double db) override { control.call("setGain", d, name, db); }
    double getGain(int d, size_t c) const override { return getGain(d, c, ""); }
    double getGain(int d, size_t, Text name) const override { return real("getGain", d, name); }
    Range getGainRange(int d, size_t c) const override { return getGainRange(d, c, ""); }
    Range getGainRange(int d, size_t, Text name) const override { return ranges("getGainRange", d, name).at(0); }

    Words listFrequencies(int, size_t) const override { return control.call("listFrequencies"); }
    void setFrequency(int d, size_t c, double hz, const Kwargs &args) override { setFrequency(d, c, "", hz, args); }
    void setFrequency(int d, size_t, Text name, double hz, const Kwargs &) override {
        control.call("setFrequency", d, name, hz);
    }
    double getFrequency(int d, size_t c) const override { return getFrequency(d, c, ""); }
    double getFrequency(int d, size_t, Text name) const override { return real("getFrequency", d, name); }
    RangeList getFrequencyRange(int d, size_t c) const override { return getFrequencyRange(d, c, ""); }
    RangeList getFrequencyRange(int, size_t, Text name) const override { return ranges("getFrequencyRange", name); }
    bool hasFrequencyCorrection(int, size_t) const override { return real("hasFrequencyCorrection"); }
    void setFrequencyCorrection(int d, size_t, double ppm) override { control.call("setFrequency", d, "CORR", ppm); }
    double getFrequencyCorrection(int d, size_t) const override { return real("getFrequency", d, "CORR"); }

    void setSampleRate(int, size_t, double rate) override { control.call("setSampleRate", rate); }
    double getSampleRate(int, size_t) const override { return real("getSampleRate"); }
    RangeList getSampleRateRange(int, size_t) const override { return ranges("getSampleRateRange"); }

    bool hasHardwareTime(Text) const override { return real("hasHardwareTime"); }
    long long getHardwareTime(Text) const override { return std::stoll(text("getHardwareTime")); }
    void setHardwareTime(long long timeNs, Text what) override { control.call("setHardwareTime", timeNs, what); }

    Words getStreamFormats(int, size_t) const override { return control.call("getStreamFormats"); }
    std::string getNativeStreamFormat(int d, size_t, double &fullScale) const override {
        const Words words = control.call("getNativeStreamFormat", d);
        return fullScale = number(words.at(1)), words.at(0);
    }
    SoapySDR::ArgInfoList getStreamArgsInfo(int, size_t) const override {
        SoapySDR::ArgInfoList infos;
        for (Text key : control.call("getStreamArgsInfo")) infos.emplace_back().key = key;
        for (auto &info : infos) info.name = info.key, info.type = SoapySDR::ArgInfo::INT;
        return infos;
    }
    Stream *setupStream(int d, Text format, const std::vector<size_t> &, const Kwargs &args) override {
        control.call("setupStream", d, format, SoapySDR::KwargsToString(args));
        sampleSize[d] = SoapySDR::formatToSize(format);
        return reinterpret_cast<Stream *>(&lines[d]);
    }
    void closeStream(Stream *s) override { control.call("closeStream", direction(s)); }
    size_t getStreamMTU(Stream *s) const override { return real("getStreamMTU", direction(s)); }
    int activateStream(Stream *s, int flags, long long timeNs, size_t count) override {
        return real("activateStream", direction(s), flags, timeNs, count);
    }
    int deactivateStream(Stream *s, int, long long) override { return real("deactivateStream", direction(s)); }

    int readStream(Stream *, void *const *buffs, size_t count, int &flags, long long &timeNs, long timeoutUs) override {
        return relay(lines[SOAPY_SDR_RX], {READ, flags, 0, int64_t(count), timeoutUs, 0}, "", buffs[0], flags, timeNs);
    }
    int writeStream(Stream *, const void *const *buffs, size_t count, int &flags, long long timeNs, long timeoutUs) override {
        const int64_t size = std::min(count, LARGEST_WRITE) * sampleSize[SOAPY_SDR_TX];
        return relay(lines[SOAPY_SDR_TX], {WRITE, flags, timeNs, int64_t(count), timeoutUs, size}, buffs[0], nullptr, flags, timeNs);
    }
    int readStreamStatus(Stream *s, size_t &channels, int &flags, long long &timeNs, long timeoutUs) override {
        channels = 1;
        return relay(status, {STATUS, 0, 0, direction(s), timeoutUs, 0}, "", nullptr, flags, timeNs);
    }

private:
    static constexpr size_t LARGEST_WRITE = 1 << 17;

    int direction(Stream *s) const { return int(reinterpret_cast<Line *>(s) - lines); }
    template <class... A> std::string text(const A &...a) const { return control.call(a...).at(0); }
    template <class... A> double real(const A &...a) const { return number(text(a...)); }
    template <class... A> RangeList ranges(const A &...a) const {
        const Words words = control.call(a...);
        RangeList list;
        for (size_t i = 0; i + 1 < words.size(); i += 2) list.emplace_back(number(words[i]), number(words[i + 1]));
        return list;
    }
    static int relay(Line &line, Header header, const void *from, void *to, int &flags, long long &timeNs) {
        if (!line.exchange(header, from, [to](size_t) { return to; })) return SOAPY_SDR_STREAM_ERROR;
        return flags = header.flags, timeNs = header.timeNs, header.code;
    }

    mutable Line control, lines[2], status;
    size_t sampleSize[2] = {};
};

SoapySDR::KwargsList find(const Kwargs &args) {
    SoapySDR::KwargsList radios;
    Line line;
    if (line.alive)
        for (Text radio : line.call("find", SoapySDR::KwargsToString(args)))
            radios.push_back(SoapySDR::KwargsFromString(radio));
    return radios;
}

SoapySDR::Device *make(const Kwargs &args) { return new Radio(args); }

const SoapySDR::Registry registry("rfduel", &find, &make, SOAPY_SDR_ABI_VERSION);

} // namespace
