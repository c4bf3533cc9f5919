package bot;

import java.util.Random;

/** Your strategy: edit here. Protocol.java lists all that a turn tells you. */
final class Strategy {
    /** The pips left in a losing hand are the winner's points, so shed them. */
    private double worth(Protocol.Move move, Protocol.Turn turn) {
        return move.against() + move.leftOpen();
    }

    /** One of the turn's moves, and a note for the replay. The dice are seeded for each match, so matches repeat. */
    Protocol.Choice choose(Protocol.Turn turn, Protocol.Rules rules, Random dice) {
        Protocol.Move best = turn.moves().get(0);
        double most = Double.NEGATIVE_INFINITY;
        for (Protocol.Move move : turn.moves()) {
            double value = worth(move, turn) + dice.nextDouble(); // The dice break ties.
            if (value > most) {
                best = move;
                most = value;
            }
        }
        return new Protocol.Choice(best, "sheds " + (best.against() + best.leftOpen()) + " pips");
    }
}
