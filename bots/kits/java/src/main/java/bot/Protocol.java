package bot;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import org.msgpack.core.MessageBufferPacker;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessageUnpacker;

/** Talks to the arena: each line is a msgpack map in base64. */
public final class Protocol {
    record Tile(int high, int low) {}

    record Move(int against, int leftOpen) {}

    /** The note may be null. */
    record Choice(Move move, String note) {}

    record Rules(
            int players,
            boolean teams, // Seats 0 and 2 against 1 and 3.
            int handSize,
            int target,
            String game, // "block" or "draw"
            String firstLead, // "drawn" or "double-six"
            String nextLead, // "left" or "winner"
            boolean subtractOwn,
            String tie, // "none", "leader" or "blocker"
            String tiles, // "double-six" or "double-nine"
            String score, // "others", "all" or "hands"
            String block, // "side" or "seat"
            int capicua) {}

    record Event(
            int seat,
            String act, // "play", "pass" or "draw"
            Move tile, // A play's move, a tile that you drew, or null.
            int[] ends) {} // What a seat that passed or drew couldn't match. Empty for a play.

    record Turn(
            long id,
            int seat,
            List<Tile> hand,
            int[] ends, // {high, low}, or empty before the lead.
            List<Move> moves, // Always two or more.
            List<Event> events, // This hand so far.
            int[] counts, // Tiles held, by seat.
            int boneyard, // Tiles face down.
            int[] scores, // By side.
            int moveMs,
            int bankMs) {}

    public static void main(String[] arguments) throws IOException {
        // Standard output is for the arena, so System.out goes to the log.
        PrintStream wire = System.out;
        System.setOut(System.err);

        var strategy = new Strategy();
        var dice = new Random(0);
        Rules rules = null;
        var answer = MessagePack.newDefaultBufferPacker();
        var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.ISO_8859_1));
        for (String line; (line = lines.readLine()) != null; ) {
            if (line.isBlank()) continue;
            byte[] message = Base64.getDecoder().decode(line);
            switch (find(message, "type").unpackString()) {
                case "hello" -> {
                    rules = readRules(find(message, "rules"));
                    answer.packMapHeader(2).packString("type").packString("ready").packString("protocol").packInt(1);
                    send(answer, wire);
                }
                case "match" -> dice.setSeed(find(message, "seed").unpackLong());
                case "turn" -> {
                    Turn turn = readTurn(MessagePack.newDefaultUnpacker(message));
                    packPlay(answer, turn.id(), strategy.choose(turn, rules, dice));
                    send(answer, wire);
                }
                default -> {} // Other messages, such as hand_end, need no answer.
            }
        }
    }

    private static void packPlay(MessageBufferPacker out, long id, Choice choice) throws IOException {
        out.packMapHeader(choice.note() == null ? 3 : 4);
        out.packString("type").packString("play").packString("id").packLong(id);
        out.packString("tile").packArrayHeader(2).packInt(choice.move().against()).packInt(choice.move().leftOpen());
        if (choice.note() != null) out.packString("note").packString(choice.note());
    }

    private static void send(MessageBufferPacker answer, PrintStream wire) {
        wire.println(Base64.getEncoder().encodeToString(answer.toByteArray()));
        wire.flush();
        answer.clear();
    }

    /** An unpacker whose next value is the key's. */
    private static MessageUnpacker find(byte[] message, String key) throws IOException {
        MessageUnpacker in = MessagePack.newDefaultUnpacker(message);
        for (int left = in.unpackMapHeader(); left > 0; left--) {
            if (in.unpackString().equals(key)) return in;
            in.skipValue();
        }
        throw new IOException("The message has no " + key);
    }

    private static Rules readRules(MessageUnpacker in) throws IOException {
        int players = 0, handSize = 0, target = 0, capicua = 0;
        boolean teams = false, subtractOwn = false;
        String game = "", firstLead = "", nextLead = "", tie = "", tiles = "", score = "", block = "";
        for (int left = in.unpackMapHeader(); left > 0; left--) {
            switch (in.unpackString()) {
                case "players" -> players = in.unpackInt();
                case "teams" -> teams = in.unpackBoolean();
                case "hand_size" -> handSize = in.unpackInt();
                case "target" -> target = in.unpackInt();
                case "game" -> game = in.unpackString();
                case "first_lead" -> firstLead = in.unpackString();
                case "next_lead" -> nextLead = in.unpackString();
                case "subtract_own" -> subtractOwn = in.unpackBoolean();
                case "tie" -> tie = in.unpackString();
                case "tiles" -> tiles = in.unpackString();
                case "score" -> score = in.unpackString();
                case "block" -> block = in.unpackString();
                case "capicua" -> capicua = in.unpackInt();
                default -> in.skipValue();
            }
        }
        return new Rules(
                players, teams, handSize, target, game, firstLead, nextLead, subtractOwn, tie, tiles, score, block, capicua);
    }

    private static Turn readTurn(MessageUnpacker in) throws IOException {
        long id = 0;
        int seat = 0, boneyard = 0, moveMs = 0, bankMs = 0;
        int[] ends = {}, counts = {}, scores = {};
        var hand = new ArrayList<Tile>();
        var moves = new ArrayList<Move>();
        var events = new ArrayList<Event>();
        for (int left = in.unpackMapHeader(); left > 0; left--) {
            switch (in.unpackString()) {
                case "id" -> id = in.unpackLong();
                case "seat" -> seat = in.unpackInt();
                case "hand" -> {
                    for (int n = in.unpackArrayHeader(); n > 0; n--) hand.add(readTile(in));
                }
                case "ends" -> ends = readNumbers(in);
                case "moves" -> {
                    for (int n = in.unpackArrayHeader(); n > 0; n--) moves.add(readMove(in));
                }
                case "events" -> {
                    for (int n = in.unpackArrayHeader(); n > 0; n--) events.add(readEvent(in));
                }
                case "counts" -> counts = readNumbers(in);
                case "boneyard" -> boneyard = in.unpackInt();
                case "scores" -> scores = readNumbers(in);
                case "move_ms" -> moveMs = in.unpackInt();
                case "bank_ms" -> bankMs = in.unpackInt();
                default -> in.skipValue();
            }
        }
        return new Turn(id, seat, hand, ends, moves, events, counts, boneyard, scores, moveMs, bankMs);
    }

    private static Event readEvent(MessageUnpacker in) throws IOException {
        int seat = 0;
        String act = "";
        Move tile = null;
        int[] ends = {};
        for (int left = in.unpackMapHeader(); left > 0; left--) {
            switch (in.unpackString()) {
                case "seat" -> seat = in.unpackInt();
                case "act" -> act = in.unpackString();
                case "tile" -> tile = readMove(in);
                case "ends" -> ends = readNumbers(in);
                default -> in.skipValue();
            }
        }
        return new Event(seat, act, tile, ends);
    }

    private static Tile readTile(MessageUnpacker in) throws IOException {
        int[] halves = readNumbers(in);
        return new Tile(halves[0], halves[1]);
    }

    private static Move readMove(MessageUnpacker in) throws IOException {
        int[] halves = readNumbers(in);
        return new Move(halves[0], halves[1]);
    }

    private static int[] readNumbers(MessageUnpacker in) throws IOException {
        int[] numbers = new int[in.unpackArrayHeader()];
        for (int i = 0; i < numbers.length; i++) numbers[i] = in.unpackInt();
        return numbers;
    }
}
