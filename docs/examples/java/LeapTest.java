import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class LeapTest {
    @Test
    void everyFourthYear() {
        assertTrue(Leap.isLeap(2024), "2024 is a leap year");
    }

    @Test
    void notMostCenturies() {
        assertFalse(Leap.isLeap(1900), "1900 is not a leap year");
    }

    @Test
    void everyFourthCentury() {
        assertTrue(Leap.isLeap(2000), "2000 is a leap year");
    }
}
